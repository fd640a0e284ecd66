#pragma once

#include <driver_types.h>
#include <texture_types.h>

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/cuda/host/handles.h"
#include "sim/cuda/host/task.h"
#include "sim/execute/memory/device_memory.h"
#include "sim/model/texture.h"

namespace heddle::sim::cuda {

inline constexpr size_t kTextureAlignment = 512;
inline constexpr size_t kTexturePitchAlignment = 32;

struct DriverContext;

// A CUDA array: plain device memory, row after row.
struct Array {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // as given, with 0 for a dimension that it lacks
  unsigned flags = 0;
  uint32_t elementBytes = 0;
  TextureLevel storage;
  bool isMipmapLevel = false;
  const DriverContext* owner = nullptr;

  // Where a box starts, whose corner is in bytes, rows and slices. Fails unless it fits.
  Region regionOf(cudaPos corner, const Box& box) const;
};

struct MipmappedArray {
  std::vector<cudaArray_t> levels;
  const DriverContext* owner = nullptr;
};

// What a texture or surface object was made from.
struct TextureObject {
  cudaResourceDesc resource{};
  std::optional<cudaTextureDesc> sampling;  // a surface has none
  std::optional<cudaResourceViewDesc> view;
  const DriverContext* owner = nullptr;
};

// Arrays, and the descriptors in device memory that are texture and surface objects.
class Textures {
 public:
  explicit Textures(DeviceMemory& memory) : memory_(memory) {}

  HandleTable<Array, cudaArray_t> arrays;
  HandleTable<MipmappedArray, cudaMipmappedArray_t> mipmaps;

  cudaArray_t createArray(const cudaChannelFormatDesc& format, cudaExtent extent, unsigned flags);
  void destroyArray(cudaArray_t handle);
  cudaMipmappedArray_t createMipmap(const cudaChannelFormatDesc& format, cudaExtent extent,
                                    unsigned levels, unsigned flags);
  void destroyMipmap(cudaMipmappedArray_t handle);

  Address createObject(const TextureObject& object);
  const TextureObject& object(Address handle, bool isTexture) const;
  void destroyObject(Address handle);

  void clear();
  // Destroys what one context has made.
  void clear(const DriverContext& owner);

 private:
  TextureDescriptor describe(const cudaResourceDesc& resource) const;

  DeviceMemory& memory_;
  std::map<Address, TextureObject> objects_;
};

}  // namespace heddle::sim::cuda
