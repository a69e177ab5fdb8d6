# The linker keeps one copy of each weak function. If OBJECT, which is built for the instruction
# set SET, had one that other code has too, then a CPU without SET could end up running it.
execute_process(COMMAND "${NM}" --demangle --defined-only ${OBJECT}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
if(NOT listing MATCHES "${SET}")
  message(FATAL_ERROR "${OBJECT} has no symbol that names ${SET}")
endif()
string(REGEX MATCHALL " W [^\n]*" weak "${listing}")
list(FILTER weak EXCLUDE REGEX "${SET}|__clang_call_terminate")
if(weak)
  list(JOIN weak "\n" weak)
  message(FATAL_ERROR "These weak functions are built for ${SET} but do not name it:\n${weak}")
endif()
