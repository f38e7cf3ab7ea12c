#ifndef WORK_H
#define WORK_H

extern volatile unsigned long sink;
extern volatile int even;
extern volatile int odd;

void step(unsigned long value, const volatile int *parity);

#endif
