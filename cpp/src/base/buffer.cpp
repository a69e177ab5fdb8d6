#include "base/buffer.hpp"

#include <algorithm>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace dbscan::detail {

Block::Block(std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (bytes >= huge_page / 2) {
    // The padding is address space only. A last page that would be mostly empty stays small.
    const std::size_t pages = (bytes + (huge_page / 2)) / huge_page;
    std::size_t space = std::max(bytes, pages * huge_page) + huge_page;
    void* allocation = ::operator new(space);
    void* start = allocation;
    memory_ = {std::align(huge_page, bytes, start, space), Release{allocation}};
    madvise(start, pages * huge_page, MADV_HUGEPAGE);
    return;
  }
#endif
  void* allocation = ::operator new(bytes);
  memory_ = {allocation, Release{allocation}};
}

}  // namespace dbscan::detail
