# GCC, Clang and clang-cl take the same options, the last behind a prefix.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "dbscan needs GCC or Clang. Install Visual Studio's C++ Clang tools, then "
                      "pass -T ClangCL to cmake, or with Ninja set CXX=clang-cl.")
elseif(MSVC)
  set(clang_prefix "/clang:")
else()
  set(clang_prefix "")
endif()

# The deciding formulas and the filters' error bounds assume that each operation rounds once, as
# written. These come after an enclosing project's options, and so overrule them.
add_compile_options(${clang_prefix}-ffp-contract=off ${clang_prefix}-fno-fast-math)

if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(${clang_prefix}-Wall ${clang_prefix}-Wextra
                      ${clang_prefix}-Wno-missing-field-initializers)
endif()

# Link-time optimisation would mix units that are built for different instruction sets.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# On AArch64, GCC notes each small struct that its releases before 10 passed in another way.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
