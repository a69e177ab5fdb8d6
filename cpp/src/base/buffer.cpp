#include "base/buffer.hpp"

#include <algorithm>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace dbscan::detail {

Block::Block(std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= huge_page / 2) {
    // The padding that aligns the block is never written, so it takes no memory. If a last huge
    // page would be mostly empty, that part of the block gets ordinary pages.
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
