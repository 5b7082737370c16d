// Tests the pool of pinned codestream buffers.
#include <glib.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "codec/runtime/codestream_pool.h"
#include "codec/runtime/scheduling/shared_buffer_pool.h"
#include "tests/support/backend.h"
#include "tests/support/stub_device.h"

namespace j2k::test {
namespace {

// A stub device that supports only allocate_pinned(), and records those allocations.
struct PinnedMemoryDevice final : StubDevice {
  Allocation allocate_pinned(size_t bytes) override {
    const Allocation memory = get_test_device()->allocate_pinned(bytes);
    allocations.emplace_back(memory, bytes);
    return memory;
  }

  bool is_pinned(const u8* data, size_t size) const {
    return std::ranges::any_of(allocations, [&](const auto& allocation) {
      const Allocation memory = allocation.first.lock();
      return memory && data >= memory.get() && data + size <= memory.get() + allocation.second;
    });
  }

  std::vector<std::pair<std::weak_ptr<u8>, size_t>> allocations;
};

constexpr size_t kMaxPoolBuffers = 40;

struct PoolFixture {
  std::shared_ptr<PinnedMemoryDevice> device = std::make_shared<PinnedMemoryDevice>();
  std::shared_ptr<CodestreamPool> pool = std::make_shared<CodestreamPool>(device, kMaxPoolBuffers);

  size_t count_pinned_buffers(size_t buffer_count, size_t size) const {
    std::vector<Allocation> buffers(buffer_count);
    for (Allocation& buffer : buffers) buffer = pool->acquire_buffer(size);
    return std::ranges::count_if(buffers,
                                 [&](const Allocation& buffer) { return device->is_pinned(buffer.get(), size); });
  }
};

const TestCase kPoolReusesPinnedBuffersUpToLimit("/pool/reuses-pinned-buffers-up-to-limit", [] {
  const PoolFixture fixture;
  for (u32 iteration = 0; iteration < 2; ++iteration) {
    g_assert_cmpuint(fixture.count_pinned_buffers(kMaxPoolBuffers + 5, 1000), ==, kMaxPoolBuffers);
    g_assert_cmpuint(fixture.device->allocations.size(), ==, kMaxPoolBuffers / 4);  // Four buffers each.
  }
  g_assert_cmpuint(fixture.count_pinned_buffers(kMaxPoolBuffers + 5, 100'000), ==,
                   kMaxPoolBuffers);  // The smaller buffers are evicted.
});

const TestCase kPoolBuffersAreDisjointAndOutlivePool("/pool/buffers-are-disjoint-and-outlive-pool", [] {
  for (const u32 seed : get_seeds(0, 10)) {
    Random random(seed);
    PoolFixture fixture;
    std::vector<EncodedFrame> buffers(random.next_int(1, 2 * kMaxPoolBuffers));
    const auto check_buffer = [&](size_t index) {
      g_assert_true(to_bytes(buffers[index]) == Bytes(buffers[index].size, static_cast<u8>(index)));
    };
    for (u32 iteration = 0; iteration < 300; ++iteration) {
      const size_t index = random.next_int(0, buffers.size() - 1);
      const size_t size = random.next_int(1, 1000 * (iteration + 1));
      check_buffer(index);
      buffers[index] = {fixture.pool->acquire_buffer(size), size};
      std::memset(buffers[index].data.get(), static_cast<int>(index), size);
    }
    fixture.pool.reset();
    for (size_t index = 0; index < buffers.size(); ++index) check_buffer(index);
  }
});

const TestCase kSharedBuffers("/pool/shared-buffers", [] {
  SharedBufferPool pool(*get_test_device(), 2);
  const std::weak_ptr<SharedBuffer> idle = pool.acquire_buffer(1000);
  const auto first = pool.acquire_buffer(500);
  g_assert_true(first == idle.lock());

  // The pool grows to its limit, and then alternates.
  const auto second = pool.acquire_buffer(500);
  g_assert_true(second != first);
  const auto third = pool.acquire_buffer(500);
  g_assert_true(third == first);
  g_assert_true(pool.acquire_buffer(500) == second);

  const std::weak_ptr<SharedBuffer> larger = pool.acquire_buffer(2000);
  g_assert_cmpuint(larger.lock()->get_size(), ==, 2000);
  pool.clear();
  g_assert_true(larger.expired());
});

}  // namespace
}  // namespace j2k::test
