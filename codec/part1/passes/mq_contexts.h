// Probability estimation: the context states, which the MQ encoder and decoder update in the same way (T.800 C.2.5).
#pragma once

#include <cstddef>

#include "codec/part1/passes/mq_tables.h"
#include "codec/runtime/simt/shared_memory.h"

namespace j2k {

class MqAdaptation {
 public:
  struct Decision {
    bool value = false;
    u32 interval = 0, entry = 0;
  };

  J2K_FN void reset_contexts(u32 contexts_address) const {
    J2K_UNROLL
    for (u32 context = 0; context < MqContext::kCount; ++context) {
      shared_memory_.set<u32>(contexts_address + context * kLaneEntryStride,
                              shared_memory_.get<u32>(states_address_ + 8 * MqContext::get_initial_state(context)));
    }
  }
  // The context changes only if the decision caused a renormalisation, that is, if bit 31 of its interval is clear.
  J2K_FN void update_context(const Decision& decision, u32 context_address) const {
    shared_memory_.set_unless(decision.interval, context_address, decision.entry);
  }

 protected:
  static constexpr u32 kUniformQe = 0x56010000;

  J2K_FN MqAdaptation(SharedMemory shared_memory, u32 tables_address)
      : shared_memory_(shared_memory),
        states_address_(tables_address + offsetof(MqTables, states)),
        lps_weights_(shared_memory.get_constant(tables_address + offsetof(MqTables::Constants, lps_weights),
                                                MqTables::Constants{}.lps_weights)) {}

  J2K_FN u32 load_next_entry(u32 interval, u32 entry, bool is_lps) const {
    const u32 address = kHostSchedule ? states_address_ + 4 * (entry >> 8 * u32{is_lps} & 0xFF)
                                      : dp4a(entry, is_lps ? lps_weights_ : 4, states_address_);
    return shared_memory_.get_unless(interval, address, entry);
  }

 private:
  SharedMemory shared_memory_;
  u32 states_address_, lps_weights_;
};

}  // namespace j2k
