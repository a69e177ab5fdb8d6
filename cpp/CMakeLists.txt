# What the engine's sources need and its users must not see.
add_library(dbscan_internals INTERFACE)
target_include_directories(dbscan_internals INTERFACE include src)
include(../third_party/nanoflann.cmake)
include(../third_party/xsimd.cmake)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp src/*/*/*.cpp)
file(GLOB kernels src/simd/*kernels.cpp)
list(REMOVE_ITEM sources ${kernels})

add_library(dbscan ${sources})
add_library(dbscan::dbscan ALIAS dbscan)
target_compile_features(dbscan INTERFACE cxx_std_17)
target_include_directories(dbscan PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(dbscan PRIVATE Threads::Threads $<BUILD_INTERFACE:dbscan_internals>)
set_target_properties(dbscan PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  WINDOWS_EXPORT_ALL_SYMBOLS ON)

# Compiles the kernels for one instruction set, which they recognise by the compiler's macros. They
# are optimised in every build type: an inline function that is left as a call has one copy in the
# whole program, and the linker may pick the one with instructions that the CPU lacks.
set(DBSCAN_KERNEL_OPTIMISATION -O3 CACHE STRING "Lower it only to build sanitizer tests sooner")
mark_as_advanced(DBSCAN_KERNEL_OPTIMISATION)
function(dbscan_add_kernels set)
  set(target dbscan_kernels_${set})
  add_library(${target} OBJECT ${kernels})
  target_link_libraries(${target} PRIVATE dbscan_internals)
  target_compile_options(${target} PRIVATE ${clang_prefix}${DBSCAN_KERNEL_OPTIMISATION} ${ARGN})
  target_sources(dbscan PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# CMake's debug flags for clang-cl forbid inlining, and no later option allows it again.
if(MSVC)
  foreach(flags IN ITEMS CMAKE_CXX_FLAGS_DEBUG CMAKE_CXX_FLAGS_RELWITHDEBINFO
                         CMAKE_CXX_FLAGS_MINSIZEREL)
    string(REGEX REPLACE "/Ob[01]" "/Ob2" ${flags} "${${flags}}")
  endforeach()
endif()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" DBSCAN_X86_64)
check_cxx_symbol_exists(__aarch64__ "" DBSCAN_AARCH64)
if(DBSCAN_X86_64)
  set(avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  # The -mno options hold each unit to its own set under an enclosing project's -march=native.
  dbscan_add_kernels(sse2 -mno-sse3)
  dbscan_add_kernels(avx2 ${avx2} -mno-avx512f)
  dbscan_add_kernels(avx512 ${avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mavx512vnni)
elseif(DBSCAN_AARCH64)
  dbscan_add_kernels(neon)
else()
  message(FATAL_ERROR "dbscan builds for x86-64 or AArch64, one at a time.")
endif()
