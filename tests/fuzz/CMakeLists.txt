# Only the preset `fuzz` links these. Other builds compile them, so that they keep up with what they call.
add_library(fuzzers OBJECT language.cpp mesh.cpp mesh_seeds.cpp npy.cpp)
ricci_own_code(fuzzers)
target_include_directories(fuzzers PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/tests)

if(NOT CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  return()
endif()

# The rest of fem would bring the whole compiler.
set(readers basis curves draft facet_table generate mesh msh msh_file msh_links nmsh nodes periodic re2 vertices)
list(TRANSFORM readers REPLACE .+ ${PROJECT_SOURCE_DIR}/src/fem/\\0.cpp)
add_library(mesh_readers STATIC ${readers})
ricci_own_code(mesh_readers)
target_link_libraries(mesh_readers PUBLIC libricci_runtime OpenMP::OpenMP_CXX)

add_executable(mesh_seeds mesh_seeds.cpp)
ricci_own_code(mesh_seeds)
target_include_directories(mesh_seeds PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mesh_seeds PRIVATE mesh_readers)

function(ricci_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  ricci_own_code(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE libricci_runtime ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

ricci_fuzzer(language ricci_frontend ricci_graph)
ricci_fuzzer(mesh mesh_readers)
ricci_fuzzer(npy)
