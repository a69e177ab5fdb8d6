cmake_minimum_required(VERSION 3.21)
project(obstacles LANGUAGES CXX)

find_package(dbscan 0.1 REQUIRED)

add_executable(obstacles obstacles.cpp)
target_link_libraries(obstacles PRIVATE dbscan::dbscan)
