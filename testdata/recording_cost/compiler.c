/*
 * Usage: compiler BITCODE...
 * Optimizes each file with LLVM, and prints a checksum of its object code.
 */
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

static void fail(const char *path, const char *message)
{
	fprintf(stderr, "%s: %s\n", path, message);
	exit(1);
}

static LLVMModuleRef read_module(LLVMContextRef context, const char *path)
{
	char *message;
	LLVMMemoryBufferRef bitcode;
	if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &message))
		fail(path, message);
	LLVMModuleRef module;
	if (LLVMParseBitcodeInContext2(context, bitcode, &module))
		fail(path, "not bitcode");
	LLVMDisposeMemoryBuffer(bitcode);
	return module;
}

static void compile(LLVMModuleRef module, const char *path)
{
	char *message;
	const char *triple = LLVMGetTarget(module);
	LLVMTargetRef target;
	if (LLVMGetTargetFromTriple(triple, &target, &message))
		fail(path, message);
	LLVMTargetMachineRef machine =
		LLVMCreateTargetMachine(target, triple, "x86-64", "", LLVMCodeGenLevelDefault,
					LLVMRelocPIC, LLVMCodeModelDefault);

	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef error = LLVMRunPasses(module, "default<O2>", machine, options);
	if (error)
		fail(path, LLVMGetErrorMessage(error));
	LLVMMemoryBufferRef object;
	if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object))
		fail(path, message);
	const Bytef *bytes = (const Bytef *)LLVMGetBufferStart(object);
	printf("%08lx\n", crc32_z(0, bytes, LLVMGetBufferSize(object)));

	LLVMDisposeMemoryBuffer(object);
	LLVMDisposePassBuilderOptions(options);
	LLVMDisposeTargetMachine(machine);
}

int main(int argc, char **argv)
{
	LLVMInitializeNativeTarget();
	LLVMInitializeNativeAsmParser();
	LLVMInitializeNativeAsmPrinter();
	for (int i = 1; i < argc; i++) {
		LLVMContextRef context = LLVMContextCreate();
		LLVMModuleRef module = read_module(context, argv[i]);
		compile(module, argv[i]);
		LLVMDisposeModule(module);
		LLVMContextDispose(context);
	}
	return 0;
}
