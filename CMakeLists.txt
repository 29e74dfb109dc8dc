cmake_minimum_required(VERSION 3.22)
project(Ricci VERSION 0.1.0 LANGUAGES CXX)

option(RICCI_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RICCI_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

foreach(layer IN LISTS RICCI_LAYERS)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

if(RICCI_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
