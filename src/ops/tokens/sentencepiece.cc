#include "ops/tokens/sentencepiece.h"

#include <sentencepiece_processor.h>

#include <algorithm>
#include <cstring>

#include "formats/protobuf.h"
#include "ops/array/gather.h"
#include "ops/array/shape.h"
#include "ops/tokens/spans.h"
#include "text/double_array.h"

namespace vivace {
namespace {

using sentencepiece::ImmutableSentencePieceText;

template <typename Error>
void Check(const sentencepiece::util::Status& status) {
  if (!status.ok()) Fail<Error>("SentencePiece: {}", Quote(status.error_message()));
}

// The library trusts a normalizer's rules: the size of a trie, the trie, and its C strings.
void CheckRules(std::string_view rules) {
  if (rules.empty()) return;
  uint32_t size = UINT32_MAX;
  if (rules.size() > sizeof size) std::memcpy(&size, rules.data(), sizeof size);
  if (size % 4 != 0 || size + sizeof size >= rules.size() || rules.back() != 0)
    Fail<FormatError>("the SentencePiece model's normalizer is damaged");
  std::vector<uint32_t> units(size / 4);
  CopyBytes(rules.data() + sizeof size, size, units.data());
  DoubleArray(std::move(units)).CheckValuesBelow(rules.size() - sizeof size - size);
}

// Inputs: the strings, and a SentenceFrame. Outputs: SentencePieces.
struct EncodeOp {
  static constexpr OpTraits kTraits = {.name = "EncodeSentences", .sized_by_data = true};
  SentencePieceModel model;
  int best;
  bool detailed;

  struct Piece {
    int32_t id;
    std::string_view text = {};
    int64_t start = 0;
    int64_t end = 0;
  };

  std::string Attributes() const {
    return fmt::format("{} {} {}", AddressOf(model), best, detailed);
  }
  void Infer(Inference& shapes) const {
    for (int output = 1; output < 5; ++output) shapes.Set(output, {Dim()});
    for (int input = 1; input < 4; ++input) shapes.Expect(input, {}, "an option");
    shapes.Set(0, {best > 0 ? Dim() : shapes.Expect(0, {Dim()}, "the text")[0] + 1});
  }

  Piece Marker(int32_t id) const {
    if (id < 0) Fail<InputError>("the SentencePiece model has no start or end token to add");
    return {id, model->IdToPiece(id)};
  }

  void Evaluate(Frame& frame) const {
    std::vector<Piece> pieces;
    std::vector<int64_t> splits = {0};
    std::vector<int> ids;
    for (const std::string_view text : StringsOf(frame.input(0))) {
      const auto add_row = [&](auto add_pieces) {
        if (*frame.in<bool>(1)) pieces.push_back(Marker(model->bos_id()));
        add_pieces();
        if (*frame.in<bool>(2)) pieces.push_back(Marker(model->eos_id()));
        if (*frame.in<bool>(3)) std::reverse(pieces.begin() + splits.back(), pieces.end());
        splits.push_back(std::ssize(pieces));
      };
      const auto add_detailed = [&](const ImmutableSentencePieceText& cut) {
        add_row([&] {
          for (const auto& piece : cut.pieces()) {
            pieces.push_back({static_cast<int32_t>(piece.id()), frame.text().Copy(piece.piece()),
                              piece.begin(), piece.end()});
          }
        });
      };
      if (best > 0) {
        sentencepiece::ImmutableNBestSentencePieceText cuts;
        Check<InputError>(model->NBestEncode(text, best, cuts.mutable_proto()));
        for (const ImmutableSentencePieceText& cut : cuts.nbests()) add_detailed(cut);
      } else if (detailed) {
        ImmutableSentencePieceText cut;
        Check<InputError>(model->Encode(text, cut.mutable_proto()));
        add_detailed(cut);
      } else {
        Check<InputError>(model->Encode(text, &ids));
        add_row([&] {
          for (const int id : ids) pieces.push_back({id});
        });
      }
    }
    std::ranges::copy(splits, frame.Allocate(0, {std::ssize(splits)}).data<int64_t>());
    const auto deliver = [&]<typename T>(int output, T Piece::*member) {
      T* out = frame.Allocate(output, {std::ssize(pieces)}).template data<T>();
      for (const Piece& piece : pieces) *out++ = piece.*member;
    };
    deliver(1, &Piece::id);
    deliver(2, &Piece::text);
    deliver(3, &Piece::start);
    deliver(4, &Piece::end);
  }
};

struct DecodeOp {
  static constexpr OpTraits kTraits = {.name = "DecodeSentences"};
  SentencePieceModel model;

  std::string Attributes() const { return AddressOf(model); }
  static void Infer(Inference& shapes) {
    shapes.Expect(2, {}, "an option");
    shapes.Set(0, {RowSplitsLength(shapes, 0) - 1});
  }
  void Evaluate(Frame& frame) const {
    const auto splits = CheckedRowSplits(frame, 0);
    Visit<int32_t, std::string_view>(frame.input(0).dtype(), [&]<typename T>(T) {
      std::vector<T> tokens;
      std::string text;
      for (size_t row = 0; row + 1 < splits.size(); ++row) {
        tokens.assign(frame.in<T>(0) + splits[row], frame.in<T>(0) + splits[row + 1]);
        if (*frame.in<bool>(2)) std::ranges::reverse(tokens);
        Check<InputError>(model->Decode(tokens, &text));
        frame.out<std::string_view>()[row] = frame.text().Copy(text);
      }
    });
  }
};

struct IdsOp {
  static constexpr OpTraits kTraits = {.name = "IdsOfPieces"};
  SentencePieceModel model;

  std::string Attributes() const { return AddressOf(model); }
  static void Infer(Inference& shapes) { shapes.Set(0, shapes.dims(0)); }
  void Evaluate(Frame& frame) const {
    MapStrings<int32_t>(frame, [&](std::string_view piece) { return model->PieceToId(piece); });
  }
};

Value Option(Value flag) {
  RequireDType(flag, DType::kBool, "an option");
  return flag;
}

}  // namespace

SentencePieceModel LoadSentencePiece(std::string_view file) {
  constexpr int kNormalizer = 3;
  constexpr int kDenormalizer = 5;
  constexpr int kRules = 2;
  for (const int field : {kNormalizer, kDenormalizer}) {
    for (const Proto normalizer : Proto(file).Messages(field)) CheckRules(normalizer.Text(kRules));
  }
  auto model = std::make_shared<sentencepiece::SentencePieceProcessor>();
  try {
    Check<FormatError>(model->LoadFromSerializedProto(file));
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {  // Its trie builder throws its own.
    Fail<FormatError>("SentencePiece: {}", Quote(error.what()));
  }
  return model;
}

SentencePieces EncodeSentences(Value texts, SentencePieceModel model, const SentenceFrame& frame,
                               int best, bool detailed) {
  const Values parts = EmitMany(
      EncodeOp{std::move(model), best, detailed},
      {RequireStrings(texts), Option(frame.start), Option(frame.end), Option(frame.reversed)},
      {DType::kInt64, DType::kInt32, DType::kString, DType::kInt64, DType::kInt64});
  return {parts[0], parts[1], parts[2], parts[3], parts[4]};
}

Value DecodeSentences(const RaggedRows& rows, SentencePieceModel model, Value reversed) {
  if (rows.values.dtype() != DType::kString) RequireDType(rows.values, DType::kInt32, "an id");
  return Emit(DecodeOp{std::move(model)}, {rows.values, AsInt64(rows.row_splits), Option(reversed)},
              DType::kString);
}

Value SentencePieceCount(const SentencePieceModel& model) {
  return Scalar(model->GetPieceSize(), DType::kInt32);
}

Value PiecesOfIds(Value ids, const SentencePieceModel& model) {
  std::vector<std::string_view> pieces(model->GetPieceSize());
  for (int id = 0; id < std::ssize(pieces); ++id) pieces[id] = model->IdToPiece(id);
  const TensorView all(DType::kString, {std::ssize(pieces)}, pieces.data());
  return Gather(Literal(Tensor::CopyOf(all)), ids);
}

Value IdsOfPieces(Value pieces, SentencePieceModel model) {
  return Emit(IdsOp{std::move(model)}, {RequireStrings(pieces)}, DType::kInt32);
}

}  // namespace vivace
