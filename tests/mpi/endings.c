/* Rank 1 leaves in the way that the argument names, while rank 0 waits for it. */
#include <mpi.h>
#include <ricci/ricci.h>
#include <stdio.h>
#include <string.h>

static ricci_status reduce(const ricci_communicator* world) {
  double number = 1;
  const ricci_view view = ricci_view_of(&number, RICCI_F64, 0, NULL);
  return ricci_all_reduce(world, &view, RICCI_SUM, NULL);
}

int main(int count, char** words) {
  const char* way = words[count - 1];
  const int owns_mpi = strcmp(way, "return") != 0;
  if (owns_mpi) MPI_Init(NULL, NULL);
  ricci_communicator* world = NULL;
  if (ricci_communicator_world(&world) != RICCI_OK) {
    puts(ricci_last_error());
  } else if (ricci_communicator_rank(world) == 0) {
    puts(reduce(world) == RICCI_ERROR ? ricci_last_error() : "went on");
  } else if (strcmp(way, "barrier") == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
    puts("went on");
  }
  if (owns_mpi) MPI_Finalize();
  ricci_communicator_destroy(world);
  return 0;
}
