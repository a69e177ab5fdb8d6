cmake_minimum_required(VERSION 3.21...4.1)

# The version is written once, in the Python package. CMake takes only its leading numbers.
file(STRINGS python/dbscan/__init__.py version REGEX "^__version__ = ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" version "${version}")
project(dbscan VERSION ${version} DESCRIPTION "Exact DBSCAN clustering" LANGUAGES CXX)

option(DBSCAN_OFFLINE "Use only installed dependencies, and download nothing" OFF)
option(DBSCAN_INSTALL "Install the library, its headers and its CMake package"
       ${PROJECT_IS_TOP_LEVEL})
option(DBSCAN_PYTHON "Build the Python module" OFF)
option(DBSCAN_TESTS "Build the C++ tests" OFF)
option(DBSCAN_FUZZER "Build the libFuzzer target with the tests (needs Clang)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

# These hold for this folder and below. An enclosing project's include folders are dropped, as they
# may hold another version of a dependency.
set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF)

find_package(Threads REQUIRED)
include(GNUInstallDirs)
include(cmake/compiler_options.cmake)
include(third_party/find_headers.cmake)

add_subdirectory(cpp)
if(DBSCAN_INSTALL)
  include(cmake/install.cmake)
endif()
if(DBSCAN_PYTHON)
  add_subdirectory(python)
endif()
if(DBSCAN_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
