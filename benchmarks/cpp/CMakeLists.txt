cmake_minimum_required(VERSION 3.24)
project(dbscan_benchmark LANGUAGES CXX)

add_subdirectory(../.. dbscan EXCLUDE_FROM_ALL)

add_executable(time_cluster time_cluster.cpp)
target_link_libraries(time_cluster PRIVATE dbscan::dbscan)

add_executable(many_cores many_cores.cpp)
target_compile_features(many_cores PRIVATE cxx_std_20)
target_link_libraries(many_cores PRIVATE dbscan::dbscan dbscan_internals)
