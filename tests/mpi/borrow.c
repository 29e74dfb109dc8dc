/* A C program lends Ricci its even ranks and its odd ones, each in reverse order. */
#include <mpi.h>
#include <ricci/ricci.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, int line) {
  if (!holds) fprintf(stderr, "line %d fails, and the last error is: %s\n", line, ricci_last_error());
  failures += !holds;
}

#define CHECK(holds) check(holds, __LINE__)
#define OK(call) CHECK((call) == RICCI_OK)
#define REFUSED(call, part) CHECK((call) == RICCI_ERROR && strstr(ricci_last_error(), part) != NULL)

static ricci_status reduce(const ricci_communicator* ranks, int32_t* number, ricci_reduction reduction) {
  const ricci_view view = ricci_view_of(number, RICCI_I32, 0, NULL);
  return ricci_all_reduce(ranks, &view, reduction, NULL);
}

static void reduces_as_mpi_does(const ricci_communicator* ranks, MPI_Comm comm, int32_t own) {
  const MPI_Op operations[] = {
      [RICCI_SUM] = MPI_SUM, [RICCI_PRODUCT] = MPI_PROD, [RICCI_MIN] = MPI_MIN, [RICCI_MAX] = MPI_MAX};
  for (int reduction = RICCI_SUM; reduction <= RICCI_MAX; ++reduction) {
    int32_t number = own, expected = 0;
    MPI_Allreduce(&own, &expected, 1, MPI_INT32_T, operations[reduction], comm);
    OK(reduce(ranks, &number, reduction));
    CHECK(number == expected);
  }
  REFUSED(reduce(ranks, &own, 4), "4 is no ricci_reduction");
  REFUSED(reduce(NULL, &own, RICCI_SUM), "the communicator is a null pointer");
}

/* Of [3,5], from rows to columns, on the best device. */
static void transposes(const ricci_communicator* ranks) {
  const int rank = ricci_communicator_rank(ranks), size = ricci_communicator_size(ranks);
  const int64_t shape[] = {3, 5};
  double whole[15], found[15] = {0};
  for (int k = 0; k < 15; ++k) whole[k] = k + 1;
  int64_t top = 0, bottom = 0, left = 0, right = 0;
  OK(ricci_share_of(3, rank, size, &top, &bottom));
  OK(ricci_share_of(5, rank, size, &left, &right));
  const int64_t rows[] = {bottom - top, 5}, columns[] = {3, right - left};

  ricci_device* device = NULL;
  ricci_stream* stream = NULL;
  ricci_array *before = NULL, *after = NULL;
  ricci_transpose* transpose = NULL;
  OK(ricci_communicator_device(ranks, NULL, &device));
  OK(ricci_stream_create(device, RICCI_BLOCKING, &stream));
  OK(ricci_array_create(device, RICCI_F64, 2, rows, &before));
  OK(ricci_array_create(device, RICCI_F64, 2, columns, &after));
  OK(ricci_transpose_create(ranks, device, RICCI_F64, 2, shape, 0, 1, &transpose));
  const ricci_view source = ricci_view_of(whole + 5 * top, RICCI_F64, 2, rows), in = ricci_array_view(before);
  const ricci_view result = ricci_view_of(found, RICCI_F64, 2, columns), out = ricci_array_view(after);
  OK(ricci_copy(&in, &source));
  REFUSED(ricci_transpose_finish(transpose, &out, stream), "has not been started");
  OK(ricci_transpose_start(transpose, &in, stream));
  OK(ricci_transpose_finish(transpose, &out, stream));
  OK(ricci_copy(&result, &out));
  for (int k = 0; k < 3 * columns[1]; ++k)
    CHECK(found[k] == whole[k / columns[1] * 5 + left + k % columns[1]]);
  ricci_transpose_destroy(transpose);
  ricci_array_destroy(before);
  ricci_array_destroy(after);
  ricci_stream_destroy(stream);
}

static void fails_together(const ricci_communicator* world) {
  const int is_second = ricci_communicator_rank(world) == 1;
  OK(ricci_begin_together(world));
  REFUSED(ricci_end_together(world, is_second ? "no input" : NULL), "rank 1: no input");
  OK(ricci_begin_together(world));
  OK(ricci_end_together(world, NULL));
  REFUSED(ricci_end_together(world, NULL), "have not begun");
  ricci_halo* halo = NULL;
  REFUSED(ricci_halo_create(world, NULL, RICCI_F64, 1, 4, NULL, is_second, &halo),
          "rank 1: the list of ghosts is a null pointer");
  REFUSED(ricci_halo_start(halo, NULL, NULL), "the plan is a null pointer");
}

int main(void) {
  ricci_communicator *world = NULL, *half = NULL;
  REFUSED(ricci_communicator_borrow(0, &half), "MPI has not been started");
  MPI_Init(NULL, NULL);
  REFUSED(ricci_communicator_borrow(MPI_Comm_c2f(MPI_COMM_NULL), &half), "is no handle");
#ifdef OPEN_MPI /* MPICH ends the program itself. */
  REFUSED(ricci_communicator_borrow(12345, &half), "12345 is no handle");
#endif
  CHECK(half == NULL && ricci_communicator_rank(half) == -1);

  int own = 0, rank = 0, size = 0;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  MPI_Comm_split(MPI_COMM_WORLD, own % 2, -own, &comm);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  OK(ricci_communicator_world(&world));
  OK(ricci_communicator_borrow(MPI_Comm_c2f(comm), &half));
  CHECK(ricci_communicator_rank(world) == own && ricci_communicator_rank(half) == rank);
  CHECK(ricci_communicator_size(half) == size && ricci_communicator_local_rank(half) == rank);

  /* A receive that takes anything gets none of Ricci's messages. */
  int letter = -1, has_come = 0;
  const int next = (rank + 1) % size;
  MPI_Request anything = MPI_REQUEST_NULL;
  MPI_Irecv(&letter, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &anything);
  reduces_as_mpi_does(half, comm, own + 3);
  transposes(half);
  MPI_Test(&anything, &has_come, MPI_STATUS_IGNORE);
  CHECK(!has_come);
  MPI_Barrier(comm);

  /* Nor does Ricci take one of the program's. */
  ricci_halo* halo = NULL;
  const int64_t two = 2, one = 1;
  int32_t values[] = {0, 10 + rank}, ghost = 0;
  const ricci_view sent = ricci_view_of(values, RICCI_I32, 1, &two);
  const ricci_view received = ricci_view_of(&ghost, RICCI_I32, 1, &one);
  OK(ricci_halo_create(half, NULL, RICCI_I32, 1, 2, &(ricci_ghost){next, 1}, 1, &halo));
  OK(ricci_halo_start(halo, &sent, NULL));
  MPI_Send(&next, 1, MPI_INT, next, 0, comm);
  MPI_Wait(&anything, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  OK(ricci_halo_finish(halo, &received, NULL));
  CHECK(letter == rank && ghost == 10 + next);

  transposes(half);
  fails_together(world);
  reduces_as_mpi_does(world, MPI_COMM_WORLD, own + 3);

  const int handle = MPI_Comm_c2f(MPI_COMM_WORLD);
  ricci_communicator* late = NULL;
  MPI_Finalize();
  REFUSED(ricci_communicator_borrow(handle, &late), "MPI has ended");
  REFUSED(reduce(world, &ghost, RICCI_SUM), "MPI has ended");
  OK(ricci_begin_together(world));
  REFUSED(ricci_end_together(world, "too late"), "MPI has ended");
  if (size > 1) REFUSED(ricci_halo_start(halo, &sent, NULL), "MPI has ended");
  ricci_communicator_destroy(half);
  ricci_communicator_destroy(world);
  ricci_halo_destroy(halo);
  return failures > 0;
}
