#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

/// Reads a file of raw values, such as NumPy's `tofile` writes.
template <class T>
std::vector<T> read_values(const std::filesystem::path& path) {
  std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(T)));
  return values;
}
