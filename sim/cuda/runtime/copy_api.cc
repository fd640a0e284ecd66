// Copies and fills.

#include "sim/cuda/host/transfers.h"
#include "sim/cuda/runtime/api.h"

namespace {

CopyEnd inArray(cudaArray_const_t array, size_t byte, size_t row) {
  require(array != nullptr, cudaErrorInvalidResourceHandle);
  return {.array = array, .corner = {byte, row, 0}};
}

CopyEnd rowsOf(const void* pointer, size_t pitch, size_t width) {
  require(width <= pitch && pitch <= kMaxPitch, cudaErrorInvalidPitchValue);
  return pitched(pointer, pitch);
}

// The old calls treat an array as one run of bytes, which is how it is stored.
void* runIn(cudaArray_const_t handle, size_t byte, size_t row, size_t bytes) {
  const Array& array = context().textures.arrays[handle];
  const Address start = array.regionOf({byte, row, 0}, {0}).address;
  require(bytes <= array.storage.base + array.storage.slicePitch - start);
  return pointerTo(start);
}

CopyTask peerCopy(const cudaMemcpy3DPeerParms& peer) {
  requireDevice(peer.srcDevice);
  requireDevice(peer.dstDevice);
  return copyOf({peer.srcArray, peer.srcPos, peer.srcPtr, peer.dstArray, peer.dstPos, peer.dstPtr,
                 peer.extent, cudaMemcpyDefault});
}

CopyTask peerCopy(void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  requireDevice(toDevice);
  requireDevice(fromDevice);
  return copyOf(to, from, bytes, cudaMemcpyDeviceToDevice);
}

FillTask byteFill(cudaPitchedPtr to, int value, cudaExtent extent) {
  return fillOf({addressOf(to.ptr), to.pitch, to.pitch * to.ysize},
                {extent.width, extent.height, extent.depth}, static_cast<uint8_t>(value), 1);
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return deviceCall([&] { transfer(copyOf(to, from, bytes, kind)); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return deviceCall([&] { transfer(copyOf(to, from, bytes, kind), stream); });
}

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* bytes,
                                 size_t count, cudaMemcpyAttributes* attributes, size_t* starts,
                                 size_t runs, cudaStream_t stream) {
  return deviceCall([&] {
    require(to != nullptr && from != nullptr && bytes != nullptr && count > 0);
    require(attributes != nullptr && starts != nullptr && runs > 0 && starts[0] == 0);
    Context& gpu = context();
    if (&gpu.streams[stream] == &gpu.streams[cudaStreamLegacy]) {
      fail(cudaErrorInvalidValue, "a batch of copies needs a stream other than the legacy one");
    }
    bool sourcesMayChange = false;
    for (size_t run = 0; run < runs; ++run) {
      const cudaMemcpySrcAccessOrder order = attributes[run].srcAccessOrder;
      require(starts[run] < (run + 1 < runs ? starts[run + 1] : count));
      require(order >= cudaMemcpySrcAccessOrderStream && order <= cudaMemcpySrcAccessOrderAny);
      sourcesMayChange |= order == cudaMemcpySrcAccessOrderDuringApiCall;
    }
    std::vector<CopyTask> copies(count);
    for (size_t i = 0; i < count; ++i) {
      copies[i] = copyOf(to[i], from[i], bytes[i], cudaMemcpyDefault);
    }
    for (CopyTask& copy : copies) transfer(std::move(copy), stream);
    if (sourcesMayChange) gpu.scheduler.waitFor({gpu.streams[stream].last});
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return deviceCall([&] {
    transfer(
        copyOf(rowsOf(to, toPitch, width), rowsOf(from, fromPitch, width), {width, height}, kind));
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return deviceCall([&] {
    transfer(
        copyOf(rowsOf(to, toPitch, width), rowsOf(from, fromPitch, width), {width, height}, kind),
        stream);
  });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t byte, size_t row, const void* from,
                                size_t pitch, size_t width, size_t height, cudaMemcpyKind kind) {
  return deviceCall([&] {
    transfer(copyOf(inArray(to, byte, row), rowsOf(from, pitch, width), {width, height}, kind));
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t byte, size_t row, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return deviceCall([&] {
    transfer(copyOf(inArray(to, byte, row), rowsOf(from, pitch, width), {width, height}, kind),
             stream);
  });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t byte,
                                  size_t row, size_t width, size_t height, cudaMemcpyKind kind) {
  return deviceCall([&] {
    transfer(copyOf(rowsOf(to, pitch, width), inArray(from, byte, row), {width, height}, kind));
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t byte,
                                       size_t row, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return deviceCall([&] {
    transfer(copyOf(rowsOf(to, pitch, width), inArray(from, byte, row), {width, height}, kind),
             stream);
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t toByte, size_t toRow,
                                     cudaArray_const_t from, size_t fromByte, size_t fromRow,
                                     size_t width, size_t height, cudaMemcpyKind kind) {
  return deviceCall([&] {
    transfer(copyOf(inArray(to, toByte, toRow), inArray(from, fromByte, fromRow), {width, height},
                    kind));
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t byte, size_t row, const void* from,
                              size_t bytes, cudaMemcpyKind kind) {
  return deviceCall([&] { transfer(copyOf(runIn(to, byte, row, bytes), from, bytes, kind)); });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t byte, size_t row, const void* from,
                                   size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return deviceCall(
      [&] { transfer(copyOf(runIn(to, byte, row, bytes), from, bytes, kind), stream); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t byte, size_t row,
                                size_t bytes, cudaMemcpyKind kind) {
  return deviceCall([&] { transfer(copyOf(to, runIn(from, byte, row, bytes), bytes, kind)); });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t byte, size_t row,
                                     size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return deviceCall(
      [&] { transfer(copyOf(to, runIn(from, byte, row, bytes), bytes, kind), stream); });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t toByte, size_t toRow,
                                   cudaArray_const_t from, size_t fromByte, size_t fromRow,
                                   size_t bytes, cudaMemcpyKind kind) {
  return deviceCall([&] {
    transfer(copyOf(runIn(to, toByte, toRow, bytes), runIn(from, fromByte, fromRow, bytes), bytes,
                    kind));
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* request) {
  return deviceCall([&] { transfer(copyOf(required(request))); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* request, cudaStream_t stream) {
  return deviceCall([&] { transfer(copyOf(required(request)), stream); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* request) {
  return deviceCall([&] { transferBetweenPeers(peerCopy(required(request))); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* request, cudaStream_t stream) {
  return deviceCall([&] { transfer(peerCopy(required(request)), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  return deviceCall([&] { transferBetweenPeers(peerCopy(to, toDevice, from, fromDevice, bytes)); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice,
                                size_t bytes, cudaStream_t stream) {
  return deviceCall([&] { transfer(peerCopy(to, toDevice, from, fromDevice, bytes), stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return deviceCall([&] { transfer(copyToSymbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return deviceCall([&] { transfer(copyToSymbol(symbol, from, bytes, offset, kind), stream); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return deviceCall([&] { transfer(copyFromSymbol(to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return deviceCall([&] { transfer(copyFromSymbol(to, symbol, bytes, offset, kind), stream); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return deviceCall([&] { transfer(byteFill({to}, value, {bytes, 1, 1})); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return deviceCall([&] { transfer(byteFill({to}, value, {bytes, 1, 1}), stream); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return deviceCall([&] { transfer(byteFill({to, pitch}, value, {width, height, 1})); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return deviceCall([&] { transfer(byteFill({to, pitch}, value, {width, height, 1}), stream); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return deviceCall([&] { transfer(byteFill(to, value, extent)); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return deviceCall([&] { transfer(byteFill(to, value, extent), stream); });
}
