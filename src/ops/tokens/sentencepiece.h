#pragma once

#include <memory>
#include <string_view>

#include "ops/ragged/rows.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace vivace {

using SentencePieceModel = std::shared_ptr<const sentencepiece::SentencePieceProcessor>;

// From the bytes of a .model file. Throws FormatError.
SentencePieceModel LoadSentencePiece(std::string_view file);

// Bool scalars: whether a row gets the start and end tokens, and is then reversed.
struct SentenceFrame {
  Value start;
  Value end;
  Value reversed;
};

struct SentencePieces {
  Value row_splits;  // int64.
  Value ids;         // int32.
  Value pieces;
  Value starts;  // int64, in bytes.
  Value ends;
};
// A row for each string, or with `best` above 0 for each of up to that many ways to cut it. Unless
// `detailed`, which is slower, only the row splits and ids are filled in.
SentencePieces EncodeSentences(Value texts, SentencePieceModel model, const SentenceFrame& frame,
                               int best, bool detailed);

// A string for each row of ids or of pieces.
Value DecodeSentences(const RaggedRows& rows, SentencePieceModel model, Value reversed);

Value SentencePieceCount(const SentencePieceModel& model);  // An int32 scalar.
Value PiecesOfIds(Value ids, const SentencePieceModel& model);
Value IdsOfPieces(Value pieces, SentencePieceModel model);

}  // namespace vivace
