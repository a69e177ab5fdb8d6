#include "parallel/filled_vector.hpp"

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "base/buffer.hpp"

namespace dbscan::detail {

void fault_in([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes,
              [[maybe_unused]] Team& team) {
#ifdef MADV_HUGEPAGE
  // This is MADV_POPULATE_WRITE, which older headers lack. Linux before 5.14 refuses it, and the
  // pages then come when they are first written.
  constexpr int populate_write = 23;
  if (std::align(huge_page, huge_page, memory, bytes) == nullptr) return;
  const std::size_t pages = bytes / huge_page;
  madvise(memory, pages * huge_page, MADV_HUGEPAGE);
  team.for_each(pages, 1, [&](std::size_t page) {
    madvise(static_cast<std::byte*>(memory) + (page * huge_page), huge_page, populate_write);
  });
#endif
}

}  // namespace dbscan::detail
