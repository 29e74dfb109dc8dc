if(NOT RICCI_PYTHON)
  return()
endif()

add_test(NAME python COMMAND Python::Interpreter -m pytest -q -rs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME lesson_python COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/laplacian.py)
add_test(NAME lesson_python_arrays COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/arrays.py)
add_test(NAME lesson_python_solve COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/solve.py)
add_test(NAME lesson_hyperelasticity COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/lessons/hyperelasticity.py)
set_tests_properties(python lesson_python lesson_python_arrays lesson_python_solve lesson_hyperelasticity
                     PROPERTIES ENVIRONMENT "${python_settings}")

if(TARGET ricci_mpi)
  ricci_ranks_test(python_ranks 3 ${python_command} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_ranks.py
                   ${CMAKE_CURRENT_SOURCE_DIR}/test_ranks_lazy.py)
  ricci_ranks_test(lesson_python_ranks 3 ${python_command} ${PROJECT_SOURCE_DIR}/lessons/ranks.py)
endif()

# For benchmarks/python_calls.py and form_calls.py.
add_library(native_calls MODULE ${PROJECT_SOURCE_DIR}/benchmarks/python_calls.cpp)
ricci_own_code(native_calls)
target_link_libraries(native_calls PRIVATE Ricci::ricci)
