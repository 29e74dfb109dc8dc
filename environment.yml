# What Ricci needs, for a machine where you are not root:
#   micromamba create -y -f environment.yml && micromamba run -n ricci make demo
name: ricci
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - c-compiler
  - fortran-compiler  # optional
  - binutils  # the compiler alone brings no plain `ar`
  - make
  - cmake>=3.22
  - ninja
  - pkg-config
  - fmt
  - cli11
  - nlohmann_json
  - isl
  - gmp
  - xxhash
  - nauty
  - libopenblas  # optional
  # For many ranks add openmpi or mpich, but on a cluster use its own MPI.
  - gtest
  - gmock
  - python>=3.11
