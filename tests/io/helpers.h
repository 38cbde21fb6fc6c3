// What the tests of the readers share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "io/scratch_file.h"
#include "sbd/io/problem.h"

namespace sbd::test {

/// Whether `text` holds all of `parts`.
testing::AssertionResult mentions(const std::string& text, std::initializer_list<std::string_view> parts);

/// The message of the sbd::Error that `read` throws, or "accepted".
std::string refusal(const std::function<void()>& read);

std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string gzip(std::string_view bytes);
std::string xz(std::string_view bytes);

/// ASCII text as editors, Windows and compressors save it again, by the name of the change.
std::map<std::string, std::string> saved_again(const std::string& text);

/// Every number of the integrals, for comparing them.
std::vector<double> numbers_of(Integrals integrals);

/// The strings as text, ascending.
std::vector<std::string> texts_of(const StringList& strings);

/// The determinants as "alpha beta", ascending.
std::vector<std::string> texts_of(const Basis& basis);

}  // namespace sbd::test
