ricci_test(bench ricci_bench ricci_radiation Ricci::ricci GTest::gmock)
target_compile_definitions(test_bench PRIVATE RICCI_SHARED_FOLDER="${PROJECT_SOURCE_DIR}/../shared")

add_executable(bench_rays EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/peers/rays.cpp)
ricci_own_code(bench_rays)
target_compile_options(bench_rays PRIVATE -O3 -march=native -ffp-contract=fast)
target_link_libraries(bench_rays PRIVATE ricci_bench ricci_radiation Ricci::ricci OpenMP::OpenMP_CXX)

# The peers in CUDA. The project itself is configured without that language, which would slow every build.
find_program(NVCC nvcc)
if(NVCC)
  set(RICCI_PEER_ARCHITECTURE sm_90 CACHE STRING "The GPU for which nvcc builds the peers")
  find_package(CUDAToolkit REQUIRED)
  function(cuda_peer name file)
    set(source ${PROJECT_SOURCE_DIR}/benchmarks/peers/${file})
    add_custom_command(OUTPUT ${name}.o DEPENDS ${source} DEPFILE ${name}.d
      COMMAND ${NVCC} -x cu -std=c++20 -O3 -arch=${RICCI_PEER_ARCHITECTURE} --expt-relaxed-constexpr -Xcompiler -fPIC -MD
              -MF ${name}.d -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -c ${source} -o ${name}.o)
    add_executable(${name} EXCLUDE_FROM_ALL ${name}.o)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(${name} PRIVATE ricci_bench ricci_radiation Ricci::ricci CUDA::cudart_static ${ARGN})
  endfunction()
  cuda_peer(bench_rays_cuda rays.cpp)
  cuda_peer(bench_bracket bracket.cpp CUDA::cufft)
endif()
