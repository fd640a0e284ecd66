// The driver's copies and fills.

#include "sim/cuda/driver/api.h"
#include "sim/cuda/driver/copy_request.h"

namespace {

// A pitch or a number of rows that is left at 0 is the least that holds the box.
CopyEnd endOf(CUmemorytype type, const void* host, CUdeviceptr device, CUarray array, size_t pitch,
              size_t rows, cudaPos corner, const Box& box) {
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  if (type == CU_MEMORYTYPE_ARRAY) {
    require(array != nullptr);
    return {.array = reinterpret_cast<cudaArray_t>(array), .corner = corner};
  }
  CopyEnd end =
      pitched(type == CU_MEMORYTYPE_HOST ? host : pointerTo(device),
              pitch != 0 ? pitch : corner.x + box.width, rows != 0 ? rows : corner.y + box.height);
  end.corner = corner;
  return end;
}

CopyTask planeCopy(const CUDA_MEMCPY2D& r) {
  const Box box{r.WidthInBytes, r.Height};
  return copyOf(endOf(r.dstMemoryType, r.dstHost, r.dstDevice, r.dstArray, r.dstPitch, 0,
                      {r.dstXInBytes, r.dstY}, box),
                endOf(r.srcMemoryType, r.srcHost, r.srcDevice, r.srcArray, r.srcPitch, 0,
                      {r.srcXInBytes, r.srcY}, box),
                box, cudaMemcpyDefault);
}

// A copy between peers has the same members, and contexts that make no difference.
template <class Request>
CopyTask boxCopy(const Request& r) {
  require(r.srcLOD == 0 && r.dstLOD == 0);
  const Box box{r.WidthInBytes, r.Height, r.Depth};
  return copyOf(endOf(r.dstMemoryType, r.dstHost, r.dstDevice, r.dstArray, r.dstPitch, r.dstHeight,
                      {r.dstXInBytes, r.dstY, r.dstZ}, box),
                endOf(r.srcMemoryType, r.srcHost, r.srcDevice, r.srcArray, r.srcPitch, r.srcHeight,
                      {r.srcXInBytes, r.srcY, r.srcZ}, box),
                box, cudaMemcpyDefault);
}

template <class Word>
FillTask wordFill(CUdeviceptr to, Word value, size_t width, size_t pitch = 0, size_t height = 1) {
  return fillOf({to, pitch}, {width, height}, value, sizeof value);
}

// As one run of whole elements, which are of one size at both ends.
CUresult copyFromArray(const CopyEnd& to, CUarray from, size_t offset, size_t bytes) {
  return driverCall(Needs::Context, [&] {
    const auto& arrays = context().textures.arrays;
    const uint32_t unit = arrays[from].elementBytes;
    require(bytes % unit == 0 && addressOf(to.memory.ptr) % unit == 0);
    require(to.array == nullptr || arrays[to.array].elementBytes == unit);
    transfer(copyOf(to, {.array = reinterpret_cast<cudaArray_t>(from), .corner = {offset}}, {bytes},
                    cudaMemcpyDeviceToDevice));
  });
}

}  // namespace

CopyTask heddle::sim::cuda::copyOf(const CUDA_MEMCPY3D& request) { return boxCopy(request); }

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* request) { return cuMemcpy2D(request); }

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* request) {
  return driverCall(Needs::Context, [&] { transfer(planeCopy(required(request))); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* request, CUstream stream) {
  return driverCall(needsOf(stream), [&] { transfer(planeCopy(required(request)), stream); });
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D* request) {
  return driverCall(Needs::Context, [&] { transfer(copyOf(required(request))); });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* request, CUstream stream) {
  return driverCall(needsOf(stream), [&] { transfer(copyOf(required(request)), stream); });
}

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* request) {
  return driverCall(Needs::Context, [&] { transferBetweenPeers(boxCopy(required(request))); });
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* request, CUstream stream) {
  return driverCall(needsOf(stream), [&] { transfer(boxCopy(required(request)), stream); });
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return driverCall(Needs::Context, [&] { transfer(wordFill(to, value, count)); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return driverCall(needsOf(stream), [&] { transfer(wordFill(to, value, count), stream); });
}

CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                      size_t height) {
  return driverCall(Needs::Context, [&] { transfer(wordFill(to, value, width, pitch, height)); });
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                           size_t height, CUstream stream) {
  return driverCall(needsOf(stream),
                    [&] { transfer(wordFill(to, value, width, pitch, height), stream); });
}

CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return driverCall(Needs::Context, [&] { transfer(wordFill(to, value, count)); });
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return driverCall(needsOf(stream), [&] { transfer(wordFill(to, value, count), stream); });
}

CUresult cuMemsetD2D16(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                       size_t height) {
  return driverCall(Needs::Context, [&] { transfer(wordFill(to, value, width, pitch, height)); });
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                            size_t height, CUstream stream) {
  return driverCall(needsOf(stream),
                    [&] { transfer(wordFill(to, value, width, pitch, height), stream); });
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return driverCall(Needs::Context, [&] { transfer(wordFill(to, value, count)); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return driverCall(needsOf(stream), [&] { transfer(wordFill(to, value, count), stream); });
}

CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height) {
  return driverCall(Needs::Context, [&] { transfer(wordFill(to, value, width, pitch, height)); });
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                            size_t height, CUstream stream) {
  return driverCall(needsOf(stream),
                    [&] { transfer(wordFill(to, value, width, pitch, height), stream); });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return forward(cudaMemcpy, to, from, bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return forward(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return forward(cudaMemcpy, to, from, bytes, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return forward(cudaMemcpyAsync, to, from, bytes, cudaMemcpyHostToDevice, stream);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return forward(cudaMemcpy, to, from, bytes, cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return forward(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost, stream);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return forward(cudaMemcpy, to, from, bytes, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return forward(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  return forward(cudaMemcpyToArray, to, offset, 0, from, bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return forward(cudaMemcpyToArray, to, offset, 0, from, bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  return forward(cudaMemcpyFromArray, to, from, offset, 0, bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return copyFromArray(pitched(pointerTo(to), bytes), from, offset, bytes);
}

CUresult cuMemcpyHtoAAsync(CUarray to, size_t offset, const void* from, size_t bytes,
                           CUstream stream) {
  return forward(cudaMemcpyToArrayAsync, to, offset, 0, from, bytes, cudaMemcpyDefault, stream);
}

CUresult cuMemcpyAtoHAsync(void* to, CUarray from, size_t offset, size_t bytes, CUstream stream) {
  return forward(cudaMemcpyFromArrayAsync, to, from, offset, 0, bytes, cudaMemcpyDefault, stream);
}

CUresult cuMemcpyAtoA(CUarray to, size_t toOffset, CUarray from, size_t fromOffset, size_t bytes) {
  return copyFromArray({.array = reinterpret_cast<cudaArray_t>(to), .corner = {toOffset}}, from,
                       fromOffset, bytes);
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes) {
  return forward(cudaMemcpyPeer, to, 0, from, 0, bytes);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes,
                           CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}

CUresult cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes, size_t count,
                            CUmemcpyAttributes* attributes, size_t* starts, size_t runs,
                            CUstream stream) {
  return forward(cudaMemcpyBatchAsync, to, from, bytes, count, attributes, starts, runs, stream);
}
