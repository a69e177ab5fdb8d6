find_package(Python 3.15 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.1 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
pybind11_add_module(_core ${sources})
target_link_libraries(_core PRIVATE dbscan::dbscan)
install(TARGETS _core LIBRARY DESTINATION dbscan COMPONENT python)
