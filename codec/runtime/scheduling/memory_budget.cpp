#include "codec/runtime/scheduling/memory_budget.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace j2k {

void MemoryBudget::add_client(Client& client) {
  const std::scoped_lock lock(clients_mutex_);
  clients_.push_back(&client);
}

void MemoryBudget::remove_client(Client& client) {
  const std::scoped_lock lock(clients_mutex_);
  std::erase(clients_, &client);
}

size_t MemoryBudget::acquire_slots(size_t min_count, size_t max_count, u64 slot_bytes, u64 free_bytes) {
  const std::scoped_lock lock(bytes_mutex_);
  // Each new slot adds to the granted bytes and subtracts from the free ones, which must stay the larger.
  const u64 surplus_bytes = free_bytes - std::min(free_bytes, unallocated_bytes_ + granted_bytes_);
  const size_t count = std::clamp<u64>(surplus_bytes / 2 / slot_bytes, min_count, max_count);
  granted_bytes_ += count * slot_bytes;
  unallocated_bytes_ += count * slot_bytes;
  return count;
}

void MemoryBudget::confirm_allocation(u64 bytes) {
  const std::scoped_lock lock(bytes_mutex_);
  unallocated_bytes_ -= bytes;
}

void MemoryBudget::release_slots(u64 bytes) {
  const std::scoped_lock lock(bytes_mutex_);
  granted_bytes_ -= bytes;
}

bool MemoryBudget::reclaim_memory() {
  bool has_released = false;
  while (true) {
    bool is_busy = false;
    {
      const std::scoped_lock lock(clients_mutex_);
      for (Client* client : clients_) {
        const ShrinkStatus status = client->shrink_to_one_slot();
        has_released |= status != ShrinkStatus::unchanged;
        is_busy |= status == ShrinkStatus::busy;
      }
    }
    if (!is_busy) return has_released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace j2k
