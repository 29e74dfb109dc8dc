// As much of XLA's foreign function interface as Ricci uses, so that the build needs no JAX.
// tests/python/xla_api.cpp compares it with JAX's own header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ricci::python::xla {

inline constexpr int major_version = 0, minor_version = 3;

struct Failure;
struct Context;

enum class Entry : int {
  Bool = 1,
  I32 = 4,
  I64 = 5,
  U32 = 8,
  U64 = 9,
  F32 = 11,
  F64 = 12,
  C64 = 15,
  C128 = 18
};
enum class Stage : int { Instantiate = 0, Execute = 3 };
enum class Code : int { InvalidArgument = 3, Internal = 13 };
inline constexpr int metadata_extension = 1, text_attribute = 4;

struct Metadata;
struct Extension {
  std::size_t size;
  int kind;
  Extension* next;
  Metadata* metadata;  ///< only in a `metadata_extension`
};

/// How most structures begin. Later versions add to their ends.
template <class Whole>
struct Head {
  std::size_t size = sizeof(Whole);
  Extension* extension = nullptr;
};

struct Version {
  Head<Version> head;
  int major, minor;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
  std::int64_t state_type;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Buffer {
  Head<Buffer> head;
  Entry entry;
  void* data;
  std::int64_t rank;
  const std::int64_t* extents;
};

struct Buffers {
  Head<Buffers> head;
  std::int64_t count;
  const int* kinds;
  const Buffer* const* items;
};

struct Attributes {
  Head<Attributes> head;
  std::int64_t count;
  const int* kinds;
  const Text* const* names;
  const void* const* items;
};

struct MakeFailure {
  Head<MakeFailure> head;
  const char* message;
  Code code;
};

struct GetStream {
  Head<GetStream> head;
  Context* context;
  void* stream;
};

struct GetDevice {
  Head<GetDevice> head;
  Context* context;
  std::int32_t index;
};

struct StateType {
  Head<StateType> head;
  void (*destroy)(void* state);
};

struct RegisterType {
  Head<RegisterType> head;
  Text name;
  std::int64_t* number;
  const StateType* type;
};

struct SetState {
  Head<SetState> head;
  Context* context;
  Stage stage;
  const std::int64_t* type;
  void* state;
};

struct Api {
  Head<Api> head;
  Version version;
  const void* internal;
  Failure* (*make_failure)(MakeFailure*);
  void* unused_1[3];
  Failure* (*get_stream)(GetStream*);
  Failure* (*register_type)(RegisterType*);
  void* unused_2;
  Failure* (*set_state)(SetState*);
  void* unused_3[9];
  Failure* (*get_device)(GetDevice*);
};

struct Frame {
  Head<Frame> head;
  const Api* api;
  Context* context;
  Stage stage;
  Buffers operands, results;
  Attributes attributes;
};

}  // namespace ricci::python::xla
