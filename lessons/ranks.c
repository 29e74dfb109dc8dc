/* Many ranks from C: second differences round a ring. Run it alone, or under mpirun. */
#include <ricci/ricci.h>
#include <stdio.h>
#include <stdlib.h>

enum { points = 10 };

static void check(ricci_status status) {
  if (status == RICCI_OK) return;
  fprintf(stderr, "%s\n", ricci_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  /* A program that calls MPI itself lends its own: ricci_communicator_borrow(MPI_Comm_c2f(comm), &ring). */
  ricci_communicator* ring;
  check(ricci_communicator_world(&ring));
  const int rank = ricci_communicator_rank(ring), ranks = ricci_communicator_size(ring);

  /* Each rank wants the last point of the one before it, and the first of the next. A null device is the
   * host. */
  const ricci_ghost neighbours[] = {{(rank + ranks - 1) % ranks, points - 1}, {(rank + 1) % ranks, 0}};
  ricci_halo* halo;
  check(ricci_halo_create(ring, NULL, RICCI_F64, 1, points, neighbours, 2, &halo));

  double u[points], ghosts[2], w[points];
  for (int p = 0; p < points; ++p) u[p] = rank * points + p;
  const int64_t length = points, two = 2;
  const ricci_view own = ricci_const_view_of(u, RICCI_F64, 1, &length);
  const ricci_view fetched = ricci_view_of(ghosts, RICCI_F64, 1, &two);

  /* The interior is computed while the messages fly. */
  check(ricci_halo_start(halo, &own, NULL));
  for (int p = 1; p < points - 1; ++p) w[p] = 2 * u[p] - u[p - 1] - u[p + 1];
  check(ricci_halo_finish(halo, &fetched, NULL));
  w[0] = 2 * u[0] - ghosts[0] - u[1];
  w[points - 1] = 2 * u[points - 1] - u[points - 2] - ghosts[1];

  double energy = 0;
  for (int p = 0; p < points; ++p) energy += u[p] * w[p];
  const ricci_view total = ricci_view_of(&energy, RICCI_F64, 0, NULL);
  check(ricci_all_reduce(ring, &total, RICCI_SUM, NULL));
  ricci_halo_destroy(halo);
  ricci_communicator_destroy(ring);

  /* u . w is the sum of the squares of the steps: so many of 1, and one all the way back. */
  const double steps = ranks * points - 1;
  if (rank == 0) printf("energy %g on %d ranks\n", energy, ranks);
  return energy == steps + steps * steps ? EXIT_SUCCESS : EXIT_FAILURE;
}
