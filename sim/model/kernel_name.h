#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

// "void ns::scale<float>(float*, int)", or the name itself if it is not mangled.
std::string demangle(const std::string& name);

// The same without result and parameters: "ns::scale<float>".
std::string shortKernelName(const std::string& name);

// What a user may call the kernel: its PTX name, the two above, "ns::scale" and "scale".
std::vector<std::string> kernelNames(const std::string& name);

}  // namespace heddle::sim
