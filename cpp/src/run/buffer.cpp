#include "run/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace dbscan::detail {

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, block, bytes) != nullptr) {
    madvise(block, bytes - (bytes % huge_page), MADV_HUGEPAGE);
  }
#endif
}

}  // namespace dbscan::detail
