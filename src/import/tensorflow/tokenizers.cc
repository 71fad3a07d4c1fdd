#include "import/tensorflow/tokenizers.h"

#include "formats/flat.h"
#include "import/tensorflow/store.h"
#include "import/tensorflow/tokenizers_generated.h"

namespace vivace::tensorflow {
namespace {

// What `read(table, copier, model)` makes of a file.
template <typename Model, typename Table, typename Read>
std::shared_ptr<const Model> ReadModel(const Tensor& file, Read read) {
  if (file.dtype() != DType::kUInt8) Fail<FormatError>("a tokenizer's model must be of uint8");
  const Tensor aligned = Tensor::CopyOf(file);
  const auto* table = VerifiedRoot<Table>(TextOf(aligned), nullptr);
  if (table == nullptr) Fail<FormatError>("the tokenizer's model is damaged");
  Copier copier(file.byte_size());
  auto model = std::make_shared<Model>();
  read(*table, copier, *model);
  return model;
}

DoubleArray TrieOf(const schema::Trie* trie) {
  return trie == nullptr || Count(trie->units()) == 0 ? DoubleArray()
                                                      : DoubleArray(Numbers(trie->units()));
}

template <typename Texts>
std::vector<std::string> TextsOf(const Texts* texts, Copier& copier) {
  return ReadEach(texts, [&](const flatbuffers::String& text) { return copier.Text(&text); });
}

void CheckVersion(int version) {
  if (version != 0) Fail<UnsupportedError>("its model is of version {}", version);
}

}  // namespace

std::shared_ptr<const CharacterMap> ReadCharacterMap(const Tensor& file) {
  return ReadModel<CharacterMap, schema::CharacterMap>(file, [](auto& table, Copier&, auto& map) {
    map = {DoubleArray(Numbers(table.trie())), table.value_of_nul(),
           std::string(vivace::BytesOf(table.pool()))};
  });
}

std::shared_ptr<const WordpieceAutomaton> ReadWordpieceAutomaton(const Tensor& file) {
  return ReadModel<WordpieceAutomaton, schema::Wordpiece>(
      file, [](const schema::Wordpiece& table, Copier& copier, WordpieceAutomaton& model) {
        model = {.trie = DoubleArray(Numbers(table.trie())),
                 .fallbacks = {},
                 .pieces = Numbers(table.pieces()),
                 .pieces_of_mark = Numbers(table.pieces_of_mark()),
                 .suffix_root = table.suffix_root(),
                 .after_punctuation = table.after_punctuation(),
                 .longest_word = table.longest_word(),
                 .unknown_id = table.unknown_id(),
                 .suffix_mark = copier.Text(table.suffix_mark()),
                 .unknown = copier.Text(table.unknown()),
                 .finds_words = table.finds_words(),
                 .spellings = TextsOf(table.spellings(), copier),
                 .is_suffix = Numbers(table.is_suffix())};
        for (size_t i = 0; i < Count(table.fallbacks()); ++i) {
          const schema::Fallback* fallback = table.fallbacks()->Get(i);
          model.fallbacks.push_back({fallback->node(), fallback->pieces()});
        }
        model.Check();
      });
}

std::shared_ptr<const UnigramModel> ReadUnigramModel(const Tensor& file) {
  return ReadModel<UnigramModel, schema::Unigrams>(file, [](auto& table, Copier&, auto& model) {
    CheckVersion(table.version());
    model = {.pieces = TrieOf(table.pieces()),
             .scores = Numbers(table.scores()),
             .rules = TrieOf(table.rules()),
             .replacements = std::string(vivace::BytesOf(table.replacements())),
             .first_id = table.first_id(),
             .start_id = table.start_id(),
             .end_id = table.end_id(),
             .unknown_id = table.unknown_id(),
             .unknown_score = table.unknown_score(),
             .adds_first_space = table.adds_first_space(),
             .merges_spaces = table.merges_spaces(),
             .marks_spaces = table.marks_spaces()};
    model.pieces.CheckValuesBelow(model.scores.size());
    model.rules.CheckValuesBelow(model.replacements.size());
  });
}

std::shared_ptr<const UnigramSpellings> ReadUnigramSpellings(const Tensor& file) {
  return ReadModel<UnigramSpellings, schema::Spellings>(
      file, [](auto& table, Copier& copier, auto& model) {
        CheckVersion(table.version());
        model = {TextsOf(table.pieces(), copier), table.first_id(), table.drops_first_space()};
      });
}

}  // namespace vivace::tensorflow
