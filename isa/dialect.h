#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/diagnostic.h"
#include "isa/ir.h"

namespace heddle::isa {

// The table is PTX 9.0's. Compilers that stamp a later version mostly use nothing newer.
inline constexpr PtxVersion kNewestVersion{9, 4};

// A target that has every feature. It stands in for a .target that could not be read.
inline constexpr uint16_t kAnyTarget = UINT16_MAX;

// What decides which PTX is valid at a point in a module.
struct Dialect {
  PtxVersion version = kNewestVersion;
  uint16_t sm = 0;
  char suffix = 0;
  bool independentTextures = false;
  bool mapsF64ToF32 = false;
  uint8_t addressBits = 64;

  bool operator==(const Dialect&) const = default;

  // Up to PTX 3.1, Heddle accepts what GPU Ocelot does, which is more than today's ptxas accepts.
  // Each switch below is one such difference, and its comment says what an early module may do.

  // The module's directives

  // `.target` may be left out, and is then sm_20.
  bool allowsMissingTarget() const { return isEarly(); }
  // A further `.target` may stand between functions.
  bool allowsLateTarget() const { return isEarly(); }
  // An option of `.target` may come before the architecture.
  bool allowsTargetInAnyOrder() const { return isEarly(); }
  // An option of `.target` may be newer than the module's version.
  bool allowsAnyTargetOption() const { return isEarly(); }
  // `map_f64_to_f32` may be given for a target that has double precision.
  bool allowsMapF64OnAnyTarget() const { return isEarly(); }
  // `.file` may stand inside a function.
  bool allowsFileInFunction() const { return isEarly(); }
  // `.loc` may stand outside a function, where it is ignored.
  bool allowsLocOutsideFunction() const { return isEarly(); }
  // A label of a debug section may be defined twice.
  bool allowsRepeatedSectionLabel() const { return isEarly(); }
  // A pragma's text and place are not checked.
  bool allowsAnyPragma() const { return isEarly(); }

  // Variables

  // A texture may be declared in the `.tex` state space.
  bool allowsTexSpace() const { return isEarly(); }
  // `.reg` and `.local` variables may be declared outside functions.
  bool allowsRegAndLocalInModule() const { return isEarly(); }
  // An `.extern` variable may be declared inside a function.
  bool allowsExternInFunction() const { return isEarly(); }
  // A variable may be declared `.extern` and also defined without `.visible`.
  bool allowsExternForInternalVariable() const { return isEarly(); }
  // A `.samplerref` may be declared without `texmode_independent`.
  bool allowsSamplerInUnifiedMode() const { return isEarly(); }
  // An array's dimension may be an expression, as in `a[2 * 4]`.
  bool allowsExpressionAsDimension() const { return isEarly(); }
  // Constant and static shared memory may exceed ptxas's limits.
  bool allowsAnyStaticMemorySize() const { return isEarly(); }
  // An address may initialise a signed or untyped variable, and not only an unsigned one.
  bool allowsAddressInAnyIntegerType() const { return isEarly(); }
  // A short row of an initialiser is padded with zeros. ptxas goes straight on with the next row.
  bool padsShortInitializerRows() const { return isEarly(); }
  // Before PTX 3.1, a global variable's name in an initialiser is its generic address.
  bool initializesWithGenericAddresses() const { return version < PtxVersion{3, 1}; }

  // Functions and calls

  // Before PTX 1.4, a kernel declares its parameters in its body.
  bool declaresKernelParametersInBody() const { return version < PtxVersion{1, 4}; }
  // A parameter's name may be left out, with no `_` in its place.
  bool allowsUnnamedParameter() const { return isEarly(); }
  // A parameter may be an array of arrays.
  bool allowsMultidimensionalParameter() const { return isEarly(); }
  // Any `.param` may be a vector, an `.f16x2`, a texture, a sampler or a surface.
  bool allowsAnyTypeInParamSpace() const { return isEarly(); }
  // A function may return several results in `.param`.
  bool allowsSeveralParamResults() const { return isEarly(); }
  // A `.func` may have a pragma between its parameters and its body.
  bool allowsPragmaInFuncHeader() const { return isEarly(); }
  // A function may be declared again after its definition.
  bool allowsPrototypeAfterDefinition() const { return isEarly(); }
  // A function's declarations may differ in linkage, and its definition keeps its own.
  bool allowsLinkageToDiffer() const { return isEarly(); }
  // Two `.callprototype`s in a scope may share a name. The later one counts.
  bool allowsRepeatedCallPrototype() const { return isEarly(); }
  // Calling a `.callprototype` by name calls the external function of that name.
  bool allowsCallByPrototypeName() const { return isEarly(); }
  // A direct call may end with a prototype, as an indirect one does.
  bool allowsPrototypeOnDirectCall() const { return isEarly(); }
  // A function may pass on its own `.param` parameter without copying it.
  bool allowsOwnParameterAsArgument() const { return isEarly(); }
  // `mov` may take the address of a `.param` variable that is declared for a call.
  bool allowsAddressOfCallParameter() const { return isEarly(); }

  // Operands and modifiers

  // An integer constant may stand for a floating-point one, in an instruction or an initialiser.
  bool allowsIntegerAsFloat() const { return isEarly(); }
  // Any instruction may read a special register, and `cvt` may make a float of one.
  bool allowsSpecialRegisterAsAnySource() const { return isEarly(); }
  // Any instruction may take a variable's address as a source, and not only `mov` or `cvta`.
  bool allowsVariableAsAnySource() const { return isEarly(); }
  // An offset may be subtracted, as in `[a-4]`. ptxas wants `[a+-4]`.
  bool allowsSubtractedOffset() const { return isEarly(); }
  // A vector's element may be an address or take an offset, as in `[v.x+4]`.
  bool allowsVectorElementAsBase() const { return isEarly(); }
  // In `register + constant`, the register may be narrower than the instruction's type.
  bool allowsNarrowRegisterInSum() const { return isEarly(); }
  // A plain number may be an address in any state space, and not only in `.local`.
  bool allowsAbsoluteAddress() const { return isEarly(); }
  // A global or generic address may have 32 bits without `.address_size 32`.
  bool allowsNarrowAddress() const { return isEarly(); }
  // The register that holds a texture's, sampler's or surface's handle may have 32 bits.
  bool allowsNarrowHandle() const { return isEarly(); }
  // A texture's or surface's coordinates may be a vector of three.
  bool allowsThreeCoordinates() const { return isEarly(); }
  // `mad.f32` needs no rounding modifier, even on sm_20 and later.
  bool allowsMadWithoutRounding() const { return isEarly(); }
  // Before PTX 1.4, a `cvt` that rounds to a floating-point type needs no rounding modifier.
  bool allowsCvtWithoutRounding() const { return version < PtxVersion{1, 4}; }

 private:
  bool isEarly() const { return version <= PtxVersion{3, 1}; }
};

Dialect dialectOf(const Module& module);

// A rule that an instruction or a directive breaks. The caller makes a Diagnostic of it, by finding
// its place in the source.
struct Fault {
  DiagnosticCode code = DiagnosticCode::InvalidInstruction;
  std::string message;
  std::string suggestion;
  std::string note;
  // The operand at fault and its element, or else the part of the mnemonic; -1 is the whole.
  int operand = -1;
  int element = -1;
  SourceRange inMnemonic;
};

// The earliest PTX version and target that have a feature.
struct Needs {
  PtxVersion ptx;
  uint16_t sm = 0;
  // One bit for each target with a suffix that has the feature; 0 if no suffix is needed.
  uint32_t specificTargets = 0;
  // The version that removed it, if major is not 0.
  PtxVersion removedIn;

  // Reads "7.8 sm90", "8.6 sm100f sm110f" (either family) or "before1.4".
  static Needs parse(std::string_view text);
  bool metBy(const Dialect& dialect) const;
  // Says why the dialect lacks the feature, if it does. `feature` is its name in the message.
  std::optional<Fault> check(const Dialect& dialect, std::string_view feature) const;
};

struct TargetInfo {
  uint16_t sm;
  char suffix;
  PtxVersion since;
};

// Takes sm_90a and compute_90a alike.
const TargetInfo* findTarget(std::string_view name);
std::vector<std::string> targetNames();
std::string targetName(uint16_t sm, char suffix);
// Takes any two small numbers with a dot between them.
std::optional<PtxVersion> parseVersion(std::string_view text);
bool isKnownVersion(PtxVersion version);
std::string toString(PtxVersion version);

}  // namespace heddle::isa
