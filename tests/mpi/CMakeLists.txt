# Programs that call MPI themselves, as a user's do.
if(NOT TARGET ricci_mpi)
  return()
endif()

if(TARGET Ricci::fortran)
  set(fortran Fortran)
endif()
find_package(MPI REQUIRED COMPONENTS C OPTIONAL_COMPONENTS ${fortran})

foreach(name borrow endings)
  add_executable(test_mpi_${name} ${name}.c)
  target_link_libraries(test_mpi_${name} PRIVATE Ricci::ricci MPI::MPI_C)
endforeach()
ricci_ranks_test(mpi_borrow_c 3 $<TARGET_FILE:test_mpi_borrow>)
ricci_ranks_test(lesson_ranks_c_3 3 $<TARGET_FILE:lesson_ranks_c>)

if(MPI_Fortran_HAVE_F08_MODULE)
  add_executable(test_mpi_fortran borrow.f90)
  target_link_libraries(test_mpi_fortran PRIVATE fortran_checks MPI::MPI_Fortran)
  ricci_ranks_test(mpi_borrow_fortran 3 $<TARGET_FILE:test_mpi_fortran>)
endif()
if(TARGET gyrokinetics)
  ricci_ranks_test(gyrokinetics_by_velocity 2 $<TARGET_FILE:gyrokinetics> small check)
  ricci_ranks_test(gyrokinetics_by_mode 2 $<TARGET_FILE:gyrokinetics> small check groups=2 f32)
  ricci_ranks_test(gyrokinetics_both_ways 4 $<TARGET_FILE:gyrokinetics> small check groups=2)
endif()
if(fortran)
  ricci_ranks_test(lesson_ranks_fortran_3 3 $<TARGET_FILE:lesson_ranks_fortran>)
endif()

# ending_test(NAME TEXT command...) passes if two ranks say the text, and end in time.
function(ending_test name text)
  ricci_ranks_test(mpi_${name} 2 ${ARGN})
  set_tests_properties(mpi_${name} PROPERTIES TIMEOUT 60 PASS_REGULAR_EXPRESSION "${text}"
                       FAIL_REGULAR_EXPRESSION "went on;[Ss]ignal")
endfunction()

set(endings $<TARGET_FILE:test_mpi_endings>)
set(has_ended "rank 0 is in an all-reduce[^\n]*, but rank 1 has ended")
ending_test(return "${has_ended}" ${endings} return)
ending_test(finalize "${has_ended}" ${endings} finalize)
ending_test(stuck "rank 0 has waited 1 s for rank 1 in an all-reduce" env RICCI_MPI_TIMEOUT=1 ${endings} barrier)

# Ricci looks for MPI beside the name by which it was loaded.
set(bare ${CMAKE_CURRENT_BINARY_DIR}/without-mpi)
add_custom_command(TARGET test_mpi_endings POST_BUILD COMMAND ${CMAKE_COMMAND} -E make_directory ${bare}
                   COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:libricci> ${bare}/$<TARGET_SONAME_FILE_NAME:libricci>)
ending_test(absent "built without MPI" env LD_LIBRARY_PATH=${bare}:$ENV{LD_LIBRARY_PATH} ${endings} return)

if(RICCI_PYTHON)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/endings.py)
  ending_test(python_raise "${has_ended}" ${python_command} ${script} raise)
  ending_test(python_exit "${has_ended}" ${python_command} ${script} exit)
  ending_test(mpi4py_raise "${has_ended}" ${python_command} ${script} raise mpi4py)
  foreach(first ricci mpi4py)
    ricci_ranks_test(mpi_borrow_${first}_first 3 ${python_command} ${CMAKE_CURRENT_SOURCE_DIR}/borrow.py ${first})
  endforeach()
  set_tests_properties(mpi_mpi4py_raise mpi_borrow_ricci_first mpi_borrow_mpi4py_first PROPERTIES
                       SKIP_REGULAR_EXPRESSION "No module named 'mpi4py'")
endif()
