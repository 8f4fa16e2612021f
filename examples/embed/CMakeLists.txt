cmake_minimum_required(VERSION 3.20)
project(embed LANGUAGES CXX)

find_package(varve REQUIRED)
add_executable(embed main.cc)
target_link_libraries(embed PRIVATE varve::varve)
