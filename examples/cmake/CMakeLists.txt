# CXX=clang++ cmake -B build -DCMAKE_BUILD_TYPE=Release
# cmake --build build --target pgo-record    builds the program and records a training run
# cmake --build build                        converts the recording and rebuilds with the profile
# cmake --build build --target pgo-check     fails if the profile is thin or stale

cmake_minimum_required(VERSION 3.21)
project(checkout CXX)

add_library(pricing SHARED pricing.cpp)
add_executable(checkout main.cpp)
target_link_libraries(checkout PRIVATE pricing)

find_package(hwpgo REQUIRED)
hwpgo_add_profile(pgo TARGETS checkout pricing COMMAND checkout 1 250 PROFILE checkout.prof)
