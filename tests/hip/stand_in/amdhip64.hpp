// A stand-in for AMD's runtime, with a CDNA card and an RDNA card in the host's memory.
#pragma once

struct StandIn {
  int current_device = 0;
  int device_of_last_call = -1;
  unsigned host_flags = 0;
};

StandIn& stand_in();
