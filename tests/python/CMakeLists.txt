if(NOT RICCI_PYTHON)
  return()
endif()

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python RICCI_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  # The interpreter is not built with the sanitizer, and leaks on purpose.
  list(APPEND environment LD_PRELOAD=libasan.so.8:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0)
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME python COMMAND Python::Interpreter -m pytest -q -rs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME lesson_python COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/laplacian.py)
add_test(NAME lesson_python_arrays COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/arrays.py)
add_test(NAME lesson_python_solve COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/solve.py)
add_test(NAME lesson_hyperelasticity COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/hyperelasticity.py)
set_tests_properties(python lesson_python lesson_python_arrays lesson_python_solve lesson_hyperelasticity
                     PROPERTIES ENVIRONMENT "${environment}")

if(TARGET ricci_mpi)
  set(python env ${environment} ${Python_EXECUTABLE})
  ricci_ranks_test(python_ranks 3 ${python} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_ranks.py)
endif()

# For benchmarks/python_calls.py and form_calls.py.
add_library(native_calls MODULE ${PROJECT_SOURCE_DIR}/benchmarks/python_calls.cpp)
ricci_own_code(native_calls)
target_link_libraries(native_calls PRIVATE Ricci::ricci)
