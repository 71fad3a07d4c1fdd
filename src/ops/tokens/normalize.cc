#include "ops/tokens/normalize.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "ops/tokens/spans.h"
#include "text/encoding.h"

namespace vivace {
namespace {

struct EachStringOp {
  static void Infer(Inference& shapes) { shapes.Set(0, shapes.dims(0)); }
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
};

struct NormalizeOp : EachStringOp {
  static constexpr OpTraits kTraits = {.name = "NormalizeText"};
  NormalForm form;

  std::string Attributes() const { return std::to_string(static_cast<int>(form)); }
  void Evaluate(Frame& frame) const {
    RewriteStrings(frame, [&](auto text, TextWriter& out) { AppendNormalized(text, form, out); });
  }
};

struct ChangesOp : EachStringOp {
  static constexpr OpTraits kTraits = {.name = "NormalizingChanges"};
  NormalForm form;

  std::string Attributes() const { return std::to_string(static_cast<int>(form)); }
  void Evaluate(Frame& frame) const {
    std::vector<TextChange> changes;
    RewriteStrings(frame, [&](std::string_view text, TextWriter& out) {
      changes.clear();
      AppendNormalized(text, form, out, &changes);
      // The last takes in every offset past the end.
      changes.push_back({std::ssize(text), std::ssize(text),
                         static_cast<int64_t>(out.Finish().size()), INT64_MAX});
      out.Append({reinterpret_cast<char*>(changes.data()), changes.size() * sizeof(TextChange)});
    });
  }
};

struct SourceOffsetsOp {
  static constexpr OpTraits kTraits = {.name = "SourceOffsets"};

  static void Infer(Inference& shapes) {
    RowSplitsLength(shapes, 1);
    shapes.Set(0, shapes.Expect(1, {Dim()}, "the offsets"));
  }

  // An offset within what was replaced goes to its end.
  static int64_t SourceOf(std::string_view changes, int64_t offset) {
    TextChange next = {};  // The first that ends after the offset.
    for (size_t low = 0, high = changes.size() / sizeof next; low < high;) {
      const size_t middle = (low + high) / 2;
      TextChange change;
      std::memcpy(&change, changes.data() + middle * sizeof change, sizeof change);
      if (change.new_end > offset) {
        next = change;
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    if (offset > next.new_start) return next.end;
    return static_cast<int64_t>(static_cast<uint64_t>(next.start) - next.new_start + offset);
  }

  static void Evaluate(Frame& frame) {
    const auto changes = StringsOf(frame.input(0));
    const auto splits = CheckedRowSplits(frame, 1);
    for (size_t row = 0, used = 0; row + 1 < splits.size(); ++row) {
      if (splits[row] == splits[row + 1]) continue;
      if (used == changes.size()) Fail<InputError>("there are more rows of offsets than strings");
      for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
        const int64_t offset = std::clamp<int64_t>(frame.in<int64_t>(1)[i], 0, INT32_MAX);
        frame.out<int64_t>()[i] = SourceOf(changes[used], offset);
      }
      ++used;
    }
  }
};

// Nothing if the character stays.
std::optional<std::string_view> Replacement(const CharacterMap& map, std::string_view character) {
  uint32_t value = map.value_of_nul;
  if (character[0] != 0) {
    const uint32_t node = map.trie.Descend(0, character);
    value = node == DoubleArray::kNone ? node : map.trie.ValueAt(node);
  }
  if (value == DoubleArray::kNone || (value & CharacterMap::kReplaces) == 0) return std::nullopt;
  const size_t start = (value & (CharacterMap::kReplaces - 1)) >> 6;
  return std::string_view(map.pool).substr(std::min(start, map.pool.size()), value & 63);
}

std::string_view CharacterAt(std::string_view text, size_t at) {
  return text.substr(at, FirstCharacter(text.substr(at)).size);
}

struct MapCharactersOp : EachStringOp {
  static constexpr OpTraits kTraits = {.name = "MapCharacters"};
  std::shared_ptr<const CharacterMap> map;
  std::array<char, 256> one_for_one = {};  // Zero for a byte that does not simply become another.

  std::string Attributes() const { return AddressOf(map); }
  void Evaluate(Frame& frame) const {
    RewriteStrings(frame, [&](std::string_view text, TextWriter& out) {
      for (size_t at = 0; at < text.size();) {
        char* to = out.Reserve(text.size() - at);
        const size_t start = at;
        for (char byte = 0; at < text.size() && (byte = one_for_one[text[at] & 0xff]) != 0; ++at)
          *to++ = byte;
        out.Advance(at - start);
        if (at == text.size()) break;
        const std::string_view character = CharacterAt(text, at);
        out.Append(Replacement(*map, character).value_or(character));
        at += character.size();
      }
    });
  }
};

struct MappedOffsetsOp {
  static constexpr OpTraits kTraits = {.name = "MappedOffsets", .sized_by_data = true};
  std::shared_ptr<const CharacterMap> map;

  std::string Attributes() const { return AddressOf(map); }
  static void Infer(Inference& shapes) {
    shapes.Set(0, {Dim()});
    shapes.Set(1, {shapes.Expect(0, {Dim()}, "the text")[0] + 1});
  }
  template <typename Visit>
  void ForEachOffset(std::string_view text, Visit visit) const {
    for (size_t at = 0; at < text.size();) {
      const std::string_view character = CharacterAt(text, at);
      const std::optional<std::string_view> other = Replacement(*map, character);
      for (size_t i = 0; i < other.value_or(character).size(); ++i) visit(other ? at : at + i);
      at += character.size();
    }
    visit(text.size());
  }
  void Evaluate(Frame& frame) const {
    const auto texts = StringsOf(frame.input(0));
    auto* splits = frame.Allocate(1, {std::ssize(texts) + 1}).data<int64_t>();
    int64_t count = *splits++ = 0;
    for (const std::string_view text : texts) {
      ForEachOffset(text, [&](size_t /*offset*/) { ++count; });
      *splits++ = count;
    }
    auto* out = frame.Allocate(0, {count}).data<int64_t>();
    for (const std::string_view text : texts)
      ForEachOffset(text, [&](size_t offset) { *out++ = static_cast<int64_t>(offset); });
  }
};

}  // namespace

Value NormalizeText(Value texts, NormalForm form) {
  return Emit(NormalizeOp{{}, form}, {RequireStrings(texts)}, DType::kString);
}

Value NormalizingChanges(Value texts, NormalForm form) {
  return Emit(ChangesOp{{}, form}, {RequireStrings(texts)}, DType::kString);
}

Value SourceOffsets(Value changes, const RaggedRows& offsets) {
  return Emit(SourceOffsetsOp{},
              {RequireStrings(changes), AsInt64(offsets.values), AsInt64(offsets.row_splits)},
              DType::kInt64);
}

Value MapCharacters(Value texts, std::shared_ptr<const CharacterMap> map) {
  MapCharactersOp op = {{}, std::move(map)};
  for (int code = 1; code < 0x80; ++code) {
    const auto byte = static_cast<char>(code);
    const std::string_view mapped =
        Replacement(*op.map, {&byte, 1}).value_or(std::string_view(&byte, 1));
    if (mapped.size() == 1) op.one_for_one[code] = mapped[0];
  }
  return Emit(std::move(op), {RequireStrings(texts)}, DType::kString);
}

RaggedRows MappedOffsets(Value texts, std::shared_ptr<const CharacterMap> map) {
  const Values parts = EmitMany(MappedOffsetsOp{std::move(map)}, {RequireStrings(texts)},
                                {DType::kInt64, DType::kInt64});
  return {parts[0], parts[1]};
}

}  // namespace vivace
