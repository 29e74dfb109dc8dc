// Compiles only if Ricci's declarations agree with JAX's header. test_jax.py tries it.
#include "python/xla_api.hpp"

#include <xla/ffi/api/c_api.h>

using namespace ricci::python::xla;

#define SAME_FIELD(Ours, ours, Theirs, theirs)                                \
  static_assert(offsetof(Ours, ours) == offsetof(XLA_FFI_##Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(XLA_FFI_##Theirs::theirs))
#define SAME_SIZE(Ours, Theirs) static_assert(sizeof(Ours) == sizeof(XLA_FFI_##Theirs))
#define SAME_NUMBER(ours, theirs) static_assert(static_cast<int>(ours) == XLA_FFI_##theirs)

static_assert(major_version == XLA_FFI_API_MAJOR && minor_version <= XLA_FFI_API_MINOR);
static_assert(offsetof(Extension, metadata) == offsetof(XLA_FFI_Metadata_Extension, metadata));
static_assert(offsetof(Extension, kind) == offsetof(XLA_FFI_Metadata_Extension, extension_base.type));

SAME_NUMBER(Entry::Bool, DataType_PRED);
SAME_NUMBER(Entry::I32, DataType_S32);
SAME_NUMBER(Entry::I64, DataType_S64);
SAME_NUMBER(Entry::U32, DataType_U32);
SAME_NUMBER(Entry::U64, DataType_U64);
SAME_NUMBER(Entry::F32, DataType_F32);
SAME_NUMBER(Entry::F64, DataType_F64);
SAME_NUMBER(Stage::Instantiate, ExecutionStage_INSTANTIATE);
SAME_NUMBER(Stage::Execute, ExecutionStage_EXECUTE);
SAME_NUMBER(Code::InvalidArgument, Error_Code_INVALID_ARGUMENT);
SAME_NUMBER(Code::Internal, Error_Code_INTERNAL);
SAME_NUMBER(metadata_extension, Extension_Metadata);
SAME_NUMBER(text_attribute, AttrType_STRING);

SAME_SIZE(Version, Api_Version);
SAME_FIELD(Version, major, Api_Version, major_version);
SAME_FIELD(Version, minor, Api_Version, minor_version);
SAME_FIELD(Metadata, version, Metadata, api_version);
SAME_FIELD(Metadata, traits, Metadata, traits);
SAME_FIELD(Metadata, state_type, Metadata, state_type_id);
SAME_FIELD(Text, data, ByteSpan, ptr);
SAME_FIELD(Text, size, ByteSpan, len);
SAME_FIELD(Buffer, entry, Buffer, dtype);
SAME_FIELD(Buffer, data, Buffer, data);
SAME_FIELD(Buffer, rank, Buffer, rank);
SAME_FIELD(Buffer, extents, Buffer, dims);
SAME_FIELD(Buffers, count, Args, size);
SAME_FIELD(Buffers, items, Args, args);
SAME_FIELD(Buffers, count, Rets, size);
SAME_FIELD(Buffers, items, Rets, rets);
SAME_FIELD(Attributes, count, Attrs, size);
SAME_FIELD(Attributes, kinds, Attrs, types);
SAME_FIELD(Attributes, items, Attrs, attrs);
SAME_SIZE(MakeFailure, Error_Create_Args);
SAME_FIELD(MakeFailure, message, Error_Create_Args, message);
SAME_FIELD(MakeFailure, code, Error_Create_Args, errc);
SAME_SIZE(GetStream, Stream_Get_Args);
SAME_FIELD(GetStream, context, Stream_Get_Args, ctx);
SAME_FIELD(GetStream, stream, Stream_Get_Args, stream);
SAME_SIZE(GetDevice, DeviceOrdinal_Get_Args);
SAME_FIELD(GetDevice, context, DeviceOrdinal_Get_Args, ctx);
SAME_FIELD(GetDevice, index, DeviceOrdinal_Get_Args, device_ordinal);
SAME_SIZE(StateType, TypeInfo);
SAME_FIELD(StateType, destroy, TypeInfo, deleter);
SAME_SIZE(RegisterType, Type_Register_Args);
SAME_FIELD(RegisterType, name, Type_Register_Args, name);
SAME_FIELD(RegisterType, number, Type_Register_Args, type_id);
SAME_FIELD(RegisterType, type, Type_Register_Args, type_info);
SAME_SIZE(SetState, State_Set_Args);
SAME_FIELD(SetState, context, State_Set_Args, ctx);
SAME_FIELD(SetState, stage, State_Set_Args, stage);
SAME_FIELD(SetState, type, State_Set_Args, type_id);
SAME_FIELD(SetState, state, State_Set_Args, state);
SAME_FIELD(Api, make_failure, Api, XLA_FFI_Error_Create);
SAME_FIELD(Api, get_stream, Api, XLA_FFI_Stream_Get);
SAME_FIELD(Api, register_type, Api, XLA_FFI_Type_Register);
SAME_FIELD(Api, set_state, Api, XLA_FFI_State_Set);
SAME_FIELD(Api, get_device, Api, XLA_FFI_DeviceOrdinal_Get);
SAME_FIELD(Frame, api, CallFrame, api);
SAME_FIELD(Frame, context, CallFrame, ctx);
SAME_FIELD(Frame, stage, CallFrame, stage);
SAME_FIELD(Frame, operands, CallFrame, args);
SAME_FIELD(Frame, results, CallFrame, rets);
SAME_FIELD(Frame, attributes, CallFrame, attrs);
