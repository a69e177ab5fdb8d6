cmake_minimum_required(VERSION 3.24)
project(dbscan_benchmark LANGUAGES CXX)

add_subdirectory(../.. dbscan EXCLUDE_FROM_ALL)

add_executable(time_cluster time_cluster.cpp)
target_link_libraries(time_cluster PRIVATE dbscan::dbscan)
