// Selects and launches the kernel for each pass of a DwtPlan.
#pragma once

#include "codec/dwt/dwt_frame.h"
#include "codec/dwt/dwt_plan.h"
#include "codec/runtime/table_uploader.h"

namespace j2k {

template <bool IsInverse>
class DwtLauncher {
 public:
  // The plan must outlive the launcher.
  DwtLauncher(const DwtPlan& plan, TableUploader& plan_tables)
      : plan_(&plan), levels_(plan_tables.add(plan.levels)), strips_(plan_tables.add(plan.strips)) {}

  void enqueue(Stream& stream, const DwtFrame<IsInverse>* device_frames, size_t frame_count) const;

 private:
  const DwtPlan* plan_;
  const DwtLevelParams* levels_;
  const Strip* strips_;
};

}  // namespace j2k
