add_library(dbscan_doctest INTERFACE)
include(../../third_party/doctest.cmake)

add_library(dbscan_reference STATIC audit.cpp random_problem.cpp reference.cpp
                                    reference_distances.cpp reference_hierarchy.cpp)
target_link_libraries(dbscan_reference PUBLIC dbscan::dbscan)
# Brute force would take most of a sanitizer's time, and it is not what is under test.
target_compile_options(dbscan_reference PRIVATE -O2 -fno-sanitize=all)
# It converts 128-bit integers with Clang's runtime library, which Microsoft's linker does not add.
if(MSVC)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" /clang:--rtlib=compiler-rt
                          /clang:-print-libgcc-file-name
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(TO_CMAKE_PATH "${runtime}" runtime)
  target_link_libraries(dbscan_reference PUBLIC "${runtime}")
endif()

# The test cases themselves do little work, and compile several times faster unoptimised.
add_library(dbscan_test_main STATIC main.cpp)
target_link_libraries(dbscan_test_main PUBLIC dbscan_doctest dbscan_reference Threads::Threads)
target_compile_options(dbscan_test_main PUBLIC ${clang_prefix}-O0)

file(GLOB cases CONFIGURE_DEPENDS *_test.cpp)
list(FILTER cases EXCLUDE REGEX failures_test)
add_executable(dbscan_tests ${cases})
target_link_libraries(dbscan_tests PRIVATE dbscan_test_main dbscan_internals)
add_test(NAME interface COMMAND dbscan_tests --test-suite-exclude=contract,threads)
add_test(NAME threads COMMAND dbscan_tests --test-suite=threads)

foreach(set IN ITEMS sse2 avx2 avx512 neon)
  if(TARGET dbscan_kernels_${set})
    add_test(NAME contract_${set} COMMAND dbscan_tests --test-suite=contract)
    set_tests_properties(contract_${set} PROPERTIES ENVIRONMENT DBSCAN_SIMD=${set})
  endif()
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(dbscan_failure_tests failures_test.cpp)
  target_link_libraries(dbscan_failure_tests PRIVATE dbscan_test_main)
  add_test(NAME failures COMMAND dbscan_failure_tests --test-suite-exclude=memory)
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_test(NAME memory COMMAND dbscan_failure_tests --test-suite=memory)
  endif()

  # Sanitizers hold back inlining, and their builds do not ship.
  if(DBSCAN_X86_64 AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    foreach(set IN ITEMS avx2 avx512)
      add_test(NAME weak_symbols_${set}
               COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" -DSET=${set}
                       "-DOBJECT=$<TARGET_OBJECTS:dbscan_kernels_${set}>"
                       -P "${CMAKE_CURRENT_SOURCE_DIR}/check_weak_symbols.cmake")
    endforeach()
  endif()
endif()

if(DBSCAN_FUZZER)
  add_executable(dbscan_fuzzer fuzz.cpp)
  target_link_libraries(dbscan_fuzzer PRIVATE dbscan_reference -fsanitize=fuzzer)
  add_test(NAME fuzz COMMAND dbscan_fuzzer -seed=1 -runs=80 -max_len=128 -len_control=0
                            -print_funcs=0)
endif()

# The checks build the library three times, and parsing these headers is a third of that.
set(common_headers <algorithm> <atomic> <chrono> <cmath> <functional> <memory> <mutex> <numeric>
                   <optional> <span> <sstream> <thread> <variant> <vector>)
target_precompile_headers(dbscan PRIVATE ${common_headers})
target_precompile_headers(dbscan_tests PRIVATE ${common_headers} <random> <doctest/doctest.h>)
if(TARGET _core)
  target_precompile_headers(_core PRIVATE <pybind11/numpy.h> <pybind11/stl.h>)
endif()
