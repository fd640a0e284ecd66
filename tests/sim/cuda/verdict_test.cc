// What decides the status of `heddle run`, whatever the program makes of its errors.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/cuda/program_run.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string scenario(const std::string& words) { return built("incidents") + " " + words; }
std::string script(const std::string& text) { return "sh -c \"" + text + "\""; }

std::vector<std::string> listed(const ProgramRun& outcome, const char* key) {
  return outcome.stats.at(key);
}

TEST(Verdict, AFaultIsStatusThreeWhateverTheProgramSays) {
  for (const std::string& command :
       {scenario("fault"), scenario("fault 1"),
        script(scenario("fault") + " 2>/dev/null; " + scenario("plain"))}) {
    const ProgramRun outcome = run(command);
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_THAT(outcome.out, StartsWith("done"));
    EXPECT_THAT(listed(outcome, "faults"), ElementsAre(HasSubstr("store")));
    const std::string fault = listed(outcome, "faults").at(0);
    EXPECT_THAT(outcome.err, HasSubstr(fault));
    EXPECT_EQ(outcome.err.find(fault), outcome.err.rfind(fault));
    EXPECT_THAT(listed(outcome, "refusals"), IsEmpty());
  }
}

TEST(Verdict, AnExpectedFaultLeavesTheProgramsOwnStatus) {
  EXPECT_EQ(run(scenario("fault 7"), "--expect-faults").status, 7);
  for (const char* options : {"--expect-faults", "--expect-faults --functional"}) {
    const ProgramRun outcome = run(built("out_of_bounds"), options);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, StartsWith("PASS"));
  }
}

TEST(Verdict, AnOverrunIsAFaultUnlessItIsAllowed) {
  const ProgramRun refused = run(scenario("overrun"));
  EXPECT_EQ(refused.status, 3) << refused;
  EXPECT_THAT(refused.err, HasSubstr("--allow-overrun at least 804 bytes"));
  const ProgramRun allowed = run(scenario("overrun"), "--allow-overrun 804");
  EXPECT_EQ(allowed.status, 0) << allowed;
  EXPECT_EQ(allowed.out, "unharmed\nno copy\ndone\n");
}

TEST(Verdict, StoppingLeavesWholeStatisticsAndStatusZero) {
  const ProgramRun outcome = run(scenario("many 7"), "--stop-after 2 --time-launch 3-");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(outcome.stats["total"]["launches"], 5);
  EXPECT_EQ(outcome.stats["total"]["timed_launches"], 2);
  EXPECT_EQ(outcome.stats["partial"], false);
  EXPECT_EQ(outcome.stats["stopped_after"], 2);
}

TEST(Verdict, AProgramThatTimesTooFewLaunchesToStopRunsToItsEnd) {
  const ProgramRun outcome = run(scenario("race 7"), "--time-first 1 --stop-after 3");
  EXPECT_EQ(outcome.status, 7) << outcome;
  EXPECT_EQ(outcome.stats["total"]["launches"], 3);
  EXPECT_EQ(outcome.stats["total"]["timed_launches"], 2);
  EXPECT_FALSE(outcome.stats.contains("stopped_after"));
}

TEST(Verdict, CallsThatLeaveWorkUndoneAreListedAndProbesAreNot) {
  const std::pair<const char*, const char*> kCases[] = {
      {"launch", "cudaLaunchKernel failed with cudaErrorInvalid"},
      {"copy", "cudaMemcpy failed with cudaErrorInvalidMemcpyDirection"},
      {"unsupported", "cudaIpcGetMemHandle failed with cudaErrorNotSupported"}};
  for (const auto& [name, message] : kCases) {
    const ProgramRun outcome = run(scenario(name));
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(listed(outcome, "refusals"), ElementsAre(StartsWith(message)));
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(listed(run(scenario("probes")), "refusals"), IsEmpty());
}

TEST(Verdict, AProgramMayReuseEveryDescriptor) {
  const ProgramRun outcome =
      run(script(scenario("descriptors") + " && cat own.txt"), "--profile --trace trace.json");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "done\n" + std::string(29, 'x'));
  EXPECT_EQ(outcome.stats["total"]["launches"], 3);
  EXPECT_EQ(outcome.stats["profiles"][0]["launches"], 3);
}

TEST(Verdict, AProgramMayClearItsEnvironment) {
  const ProgramRun outcome = run(scenario("clearenv"));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.stats["total"]["launches"], 2);
}

TEST(Verdict, TheProgramGoesOnAfterAFindingAndTheRunFails) {
  for (const char* options : {"--check", "--check --expect-faults"}) {
    const ProgramRun outcome = run(scenario("race"), options);
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_EQ(outcome.out, "done\n");
    EXPECT_EQ(outcome.stats["total"]["launches"], 3);
    EXPECT_EQ(outcome.stats["partial"], false);
    ASSERT_FALSE(listed(outcome, "findings").empty());
    EXPECT_THAT(outcome.err, HasSubstr(listed(outcome, "findings").front()));
    EXPECT_THAT(outcome.err, HasSubstr(" by --check"));
  }
}

TEST(Verdict, ClosedStandardStreamsSpoilNoRecords) {
  const ProgramRun outcome = run(scenario("fault") + " <&- >&- 2>&-");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.stats["total"]["launches"], 1);
}

// A limit on the size of files stands for a full disk.
TEST(Verdict, RecordsThatCannotBeKeptEndTheProcessAndFailTheRun) {
  const ProgramRun outcome =
      run(script("trap '' XFSZ; ulimit -f 32; " + scenario("many") + "; true"));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.out, "");
  EXPECT_GT(outcome.stats["total"]["launches"], 0);
  EXPECT_THAT(outcome.stats["partial_reason"].get<std::string>(),
              StartsWith("cannot keep statistics"));
}

}  // namespace
}  // namespace heddle::test
