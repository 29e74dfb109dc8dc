# libricci finds this beside itself at run time, so that no program of Ricci's needs MPI until it has several ranks.
if(RICCI_MPI AND MPI_CXX_FOUND)
  add_library(ricci_mpi MODULE mpi.cpp)
  ricci_own_code(ricci_mpi)
  target_include_directories(ricci_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(ricci_mpi PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
  set_target_properties(ricci_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(libricci ricci_mpi)
endif()
