// The part of OpenCL 1.2 that Ricci uses, as a table of functions, so that building needs no header of it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ricci::runtime {

struct OpenClDriver {
  using Result = int;  ///< 0 for success
  using Handle = void*;
  using Flags = std::uint64_t;
  using Size = std::size_t;
  template <class... Subjects>
  using Query = Result (*)(Subjects..., unsigned fact, Size room, void* answer, Size* needed);
  /// The last three are the events to wait for, and the command's own.
  template <class... Details>
  using Command = Result (*)(Handle queue, Details..., unsigned, const Handle*, Handle*);

  enum Fact : unsigned {
    DeviceType = 0x1000,
    ComputeUnits = 0x1002,
    GroupItems = 0x1004,
    ItemsByAxis = 0x1005,
    LargestBuffer = 0x1010,
    ParameterBytes = 0x1017,
    F32Abilities = 0x101B,
    CacheBytes = 0x101E,
    MemoryBytes = 0x101F,
    LocalBytes = 0x1023,
    DeviceName = 0x102B,
    DriverVersion = 0x102D,
    DeviceVersion = 0x102F,
    F64Abilities = 0x1032,
    BinaryBytes = 0x1165,
    Binaries = 0x1166,
    BuildLog = 0x1183,
    GroupMultiple = 0x11B3,
    EndTime = 0x1283,
  };

  Result (*platforms)(unsigned room, Handle*, unsigned* count);
  Result (*devices)(Handle platform, Flags types, unsigned room, Handle*, unsigned* count);
  Query<Handle> device_fact;
  Handle (*create_context)(const void* properties, unsigned, const Handle* devices, void*, void*, Result*);
  Result (*release_context)(Handle);

  Handle (*create_queue)(Handle context, Handle device, Flags, Result*);
  Result (*release_queue)(Handle);
  Result (*flush)(Handle queue);
  Result (*finish)(Handle queue);
  Command<> mark;
  Query<Handle> event_fact;
  Result (*release_event)(Handle);

  Handle (*create_buffer)(Handle context, Flags, Size, void* host, Result*);
  Result (*release_buffer)(Handle);
  Command<Handle, unsigned /*blocks*/, Size /*start*/, Size, void*> read;
  Command<Handle, unsigned /*blocks*/, Size /*start*/, Size, const void*> write;
  Command<Handle, unsigned /*blocks*/, const Size* /*start*/, const Size* /*host's start*/,
          const Size* /*extents*/, Size /*pitch*/, Size, Size /*host's pitch*/, Size, const void*>
      write_rows;
  Command<Handle /*source*/, Handle, Size /*source's start*/, Size, Size /*bytes*/> copy;
  Command<Handle, const void* /*pattern*/, Size, Size /*start*/, Size> fill;

  Handle (*program_of_source)(Handle context, unsigned, const char**, const Size*, Result*);
  Handle (*program_of_binary)(Handle context, unsigned, const Handle* devices, const Size*, const char**,
                              Result*, Result*);
  Result (*build)(Handle program, unsigned, const Handle* devices, const char* options, void*, void*);
  Query<Handle> program_fact;
  Query<Handle, Handle /*device*/> build_fact;
  Result (*release_program)(Handle);
  Handle (*create_kernel)(Handle program, const char* name, Result*);
  Query<Handle, Handle /*device*/> kernel_fact;
  Result (*set_argument)(Handle kernel, unsigned number, Size, const void*);
  Command<Handle, unsigned /*axes*/, const Size* /*start*/, const Size* /*items*/, const Size* /*of a group*/>
      launch;
  Result (*release_kernel)(Handle);

  /// Throws an Error unless `result` is success. `action` completes "OpenCL failed to".
  static void check(Result result, std::string_view action);

  /// The answer to a query, as a number, a string or a vector.
  template <class Answer, class... Question>
  static Answer ask(auto query, Question... question) {
    Answer answer{};
    if constexpr (std::is_arithmetic_v<Answer>) {
      check(query(question..., sizeof answer, &answer, nullptr), "answer a query");
    } else {
      Size bytes = 0;
      check(query(question..., 0, nullptr, &bytes), "answer a query");
      answer.resize(bytes / sizeof answer[0]);
      check(query(question..., bytes, answer.data(), nullptr), "answer a query");
      if constexpr (std::is_same_v<Answer, std::string>) std::erase(answer, '\0');
    }
    return answer;
  }

  /// Owns what `create(arguments..., &result)` returns. OpenCL keeps it for as long as queued work needs it.
  static std::shared_ptr<void> make(std::string_view action, Result (*release)(Handle), auto create,
                                    auto... arguments) {
    Result result = 0;
    Handle handle = create(arguments..., &result);
    check(result, action);
    return {handle, release};
  }

  /// The devices of all platforms, GPUs first.
  std::vector<Handle> all_devices() const;
};

/// Loads the system's OpenCL on first use. Throws an Error that says why, if it cannot.
const OpenClDriver& opencl_driver();

}  // namespace ricci::runtime
