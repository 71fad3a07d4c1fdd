#include "text/script.h"

#include <utf8proc.h>

#include <algorithm>
#include <string>
#include <vector>

#include <re2/re2.h>
#include <re2/set.h>

#include "base/fork.h"

namespace vivace {
namespace {

constexpr int32_t kCommon = 0;
constexpr int32_t kHan = 17;
constexpr int32_t kUnknown = 103;
constexpr int32_t kCodePoints = 0x110000;

struct NamedScript {
  std::string_view name;
  int32_t number;
};
// clang-format off
constexpr NamedScript kScripts[] = {
    {"Common", 0}, {"Inherited", 1}, {"Arabic", 2}, {"Armenian", 3}, {"Bengali", 4},
    {"Bopomofo", 5}, {"Cherokee", 6}, {"Coptic", 7}, {"Cyrillic", 8}, {"Deseret", 9},
    {"Devanagari", 10}, {"Ethiopic", 11}, {"Georgian", 12}, {"Gothic", 13}, {"Greek", 14},
    {"Gujarati", 15}, {"Gurmukhi", 16}, {"Han", 17}, {"Hangul", 18}, {"Hebrew", 19},
    {"Hiragana", 20}, {"Kannada", 21}, {"Katakana", 22}, {"Khmer", 23}, {"Lao", 24}, {"Latin", 25},
    {"Malayalam", 26}, {"Mongolian", 27}, {"Myanmar", 28}, {"Ogham", 29}, {"Old_Italic", 30},
    {"Oriya", 31}, {"Runic", 32}, {"Sinhala", 33}, {"Syriac", 34}, {"Tamil", 35}, {"Telugu", 36},
    {"Thaana", 37}, {"Thai", 38}, {"Tibetan", 39}, {"Canadian_Aboriginal", 40}, {"Yi", 41},
    {"Tagalog", 42}, {"Hanunoo", 43}, {"Buhid", 44}, {"Tagbanwa", 45}, {"Braille", 46},
    {"Cypriot", 47}, {"Limbu", 48}, {"Linear_B", 49}, {"Osmanya", 50}, {"Shavian", 51},
    {"Tai_Le", 52}, {"Ugaritic", 53}, {"Buginese", 55}, {"Glagolitic", 56}, {"Kharoshthi", 57},
    {"Syloti_Nagri", 58}, {"New_Tai_Lue", 59}, {"Tifinagh", 60}, {"Old_Persian", 61},
    {"Balinese", 62}, {"Batak", 63}, {"Brahmi", 65}, {"Cham", 66}, {"Egyptian_Hieroglyphs", 71},
    {"Pahawh_Hmong", 75}, {"Old_Hungarian", 76}, {"Javanese", 78}, {"Kayah_Li", 79},
    {"Lepcha", 82}, {"Linear_A", 83}, {"Mandaic", 84}, {"Meroitic_Hieroglyphs", 86}, {"Nko", 87},
    {"Old_Turkic", 88}, {"Old_Permic", 89}, {"Phags_Pa", 90}, {"Phoenician", 91}, {"Miao", 92},
    {"Vai", 99}, {"Cuneiform", 101}, {"Carian", 104}, {"Tai_Tham", 106}, {"Lycian", 107},
    {"Lydian", 108}, {"Ol_Chiki", 109}, {"Rejang", 110}, {"Saurashtra", 111}, {"SignWriting", 112},
    {"Sundanese", 113}, {"Meetei_Mayek", 115}, {"Imperial_Aramaic", 116}, {"Avestan", 117},
    {"Chakma", 118}, {"Kaithi", 120}, {"Manichaean", 121}, {"Inscriptional_Pahlavi", 122},
    {"Psalter_Pahlavi", 123}, {"Inscriptional_Parthian", 125}, {"Samaritan", 126},
    {"Tai_Viet", 127}, {"Bamum", 130}, {"Lisu", 131}, {"Old_South_Arabian", 133},
    {"Bassa_Vah", 134}, {"Duployan", 135}, {"Elbasan", 136}, {"Grantha", 137},
    {"Mende_Kikakui", 140}, {"Meroitic_Cursive", 141}, {"Old_North_Arabian", 142},
    {"Nabataean", 143}, {"Palmyrene", 144}, {"Khudawadi", 145}, {"Warang_Citi", 146}, {"Mro", 149},
    {"Nushu", 150}, {"Sharada", 151}, {"Sora_Sompeng", 152}, {"Takri", 153}, {"Tangut", 154},
    {"Anatolian_Hieroglyphs", 156}, {"Khojki", 157}, {"Tirhuta", 158}, {"Caucasian_Albanian", 159},
    {"Mahajani", 160}, {"Ahom", 161}, {"Hatran", 162}, {"Modi", 163}, {"Multani", 164},
    {"Pau_Cin_Hau", 165}, {"Siddham", 166}, {"Adlam", 167}, {"Bhaiksuki", 168}, {"Marchen", 169},
    {"Newa", 170}, {"Osage", 171}, {"Masaram_Gondi", 175}, {"Soyombo", 176},
    {"Zanabazar_Square", 177}, {"Dogra", 178}, {"Gunjala_Gondi", 179}, {"Makasar", 180},
    {"Medefaidrin", 181}, {"Hanifi_Rohingya", 182}, {"Sogdian", 183}, {"Old_Sogdian", 184},
    {"Elymaic", 185}, {"Nyiakeng_Puachue_Hmong", 186}, {"Nandinagari", 187}, {"Wancho", 188},
    {"Chorasmian", 189}, {"Dives_Akuru", 190}, {"Khitan_Small_Script", 191}, {"Yezidi", 192},
    {"Cypro_Minoan", 193}, {"Old_Uyghur", 194}, {"Tangsa", 195}, {"Toto", 196}, {"Vithkuqi", 197},
    {"Kawi", 198}, {"Nag_Mundari", 199},
};
// clang-format on

bool IsAssigned(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return category != UTF8PROC_CATEGORY_CN && category != UTF8PROC_CATEGORY_CS &&
         category != UTF8PROC_CATEGORY_CO;
}

// RE2 has Unicode's table of scripts, and gives it away only by matching. utf8proc's edition of
// Unicode may be later, and most of what editions add is emoji and Chinese characters.
std::vector<uint8_t> ScriptsOfAll() {
  const NoFork no_fork;
  RE2::Set patterns(RE2::Quiet, RE2::ANCHOR_BOTH);
  std::vector<int32_t> numbers;
  for (const NamedScript& script : kScripts) {
    if (patterns.Add("\\p{" + std::string(script.name) + "}", nullptr) >= 0)
      numbers.push_back(script.number);
  }
  patterns.Compile();
  std::vector<uint8_t> scripts(kCodePoints, kUnknown);
  std::vector<int> found;
  for (int32_t code = 0; code < kCodePoints; ++code) {
    if (!IsAssigned(code)) continue;
    uint8_t bytes[4];
    const auto size = static_cast<size_t>(utf8proc_encode_char(code, bytes));
    if (patterns.Match({reinterpret_cast<const char*>(bytes), size}, &found)) {
      scripts[code] = numbers[found[0]];
    } else if (code >= 0x20000 && code < 0x40000) {
      scripts[code] = kHan;
    } else if (utf8proc_category(code) == UTF8PROC_CATEGORY_SO) {
      scripts[code] = kCommon;
    }
  }
  return scripts;
}

}  // namespace

int32_t ScriptOf(int32_t code) {
  static const std::vector<uint8_t> kAll = ScriptsOfAll();
  return code >= 0 && code < kCodePoints ? kAll[code] : -1;
}

bool StandsAlone(int32_t code) {
  if (code < 0x80) {
    return (code >= '!' && code <= '/') || (code >= ':' && code <= '@') ||
           (code >= '[' && code <= '`') || (code >= '{' && code <= '~');
  }
  constexpr std::pair<int32_t, int32_t> kChinese[] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},
                                                      {0xf900, 0xfaff},   {0x20000, 0x2a6df},
                                                      {0x2a700, 0x2ceaf}, {0x2f800, 0x2fa1f}};
  if (std::ranges::any_of(kChinese,
                          [&](auto run) { return code >= run.first && code <= run.second; }))
    return true;
  const utf8proc_category_t category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

}  // namespace vivace
