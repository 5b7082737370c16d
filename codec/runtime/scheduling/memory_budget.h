// Shares a device's free memory among the encoders and decoders of a process.
#pragma once

#include <mutex>
#include <vector>

#include "codec/runtime/int_math.h"

namespace j2k {

// A slot is the scratch memory of one frame in flight. Each codec has one slot regardless of the budget, and acquires
// more while all slots together take at most half of the memory that would be free without them. The other half is for
// frames, later codecs and other processes.
class MemoryBudget {
 public:
  enum class ShrinkStatus : u8 { unchanged, released, busy };

  class Client {
   public:
    // Releases all slots but one, without blocking. Returns `busy` if some of those are in use.
    virtual ShrinkStatus shrink_to_one_slot() = 0;

   protected:
    ~Client() = default;
  };

  void add_client(Client& client);
  void remove_client(Client& client);

  // Grants from `min_count` to `max_count` slots. `free_bytes` is the device's free memory. The slots count as not yet
  // allocated until `confirm_allocation`.
  size_t acquire_slots(size_t min_count, size_t max_count, u64 slot_bytes, u64 free_bytes);
  void confirm_allocation(u64 bytes);
  void release_slots(u64 bytes);

  // Shrinks every client to one slot, and waits for that. Returns whether any memory was released. The caller must hold
  // no client's lock, and use at most one slot.
  bool reclaim_memory();

 private:
  std::mutex clients_mutex_;  // It is taken before a client's lock.
  std::vector<Client*> clients_;
  std::mutex bytes_mutex_;  // It is taken after a client's lock.
  u64 granted_bytes_ = 0, unallocated_bytes_ = 0;
};

}  // namespace j2k
