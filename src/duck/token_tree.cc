#include "duck/token_tree.h"

#include <algorithm>

namespace varve::duck {

Place Place::after(std::string_view text) const {
  Place place = *this;
  for (const char c : text) {
    if (c == '\n') place = {place.line + 1, 0};
    if ((c & 0xC0) != 0x80) ++place.column;
  }
  return place;
}

TokenTree::TokenTree(std::string_view sql) : sql_(sql) {
  for (Token token = first_token(sql); token.kind != Token::End;) {
    const size_t offset = token.text.data() - sql.data();
    add({token.kind, offset, token.text.size()});
    token = first_token(sql.substr(offset + token.text.size()));
  }
}

TokenTree TokenTree::written(std::string_view sql) {
  TokenTree tree(sql);
  Place place{1, 1};
  for (size_t passed = 0; Node& node : tree.nodes_) {
    node.place = place = place.after(sql.substr(passed, node.offset - passed));
    passed = node.offset;
  }
  return tree;
}

void TokenTree::add(Node node) {
  const size_t position = node.partner = size();
  nodes_.push_back(node);
  const Token token = (*this)[position];
  if (token.opens()) open_.push_back(position);
  if (token.closes() && !open_.empty()) {
    std::swap(nodes_.back().partner, nodes_[open_.back()].partner);
    open_.pop_back();
  }
}

Token TokenTree::operator[](size_t i) const {
  if (i >= size()) return {};
  return {nodes_[i].kind, std::string_view(sql_).substr(nodes_[i].offset, nodes_[i].size)};
}

size_t TokenTree::after(size_t i) const {
  return i < size() ? std::max(i, nodes_[i].partner) + 1 : size();
}

size_t TokenTree::before(size_t i) const {
  return (i < size() ? std::min(i, nodes_[i].partner) : i) - 1;
}

size_t TokenTree::find(size_t i, std::initializer_list<std::string_view> spellings) const {
  for (; i < size() && !(*this)[i].closes(); i = after(i)) {
    if ((*this)[i].is_any(spellings) && !(*this)[i - 1].is(".")) break;
  }
  return i;
}

std::string_view TokenTree::text(size_t first, size_t last) const {
  last = std::min(last, size());
  if (first >= last) return {};
  const size_t start = nodes_[first].offset, end = nodes_[last - 1].offset + nodes_[last - 1].size;
  return std::string_view(sql_).substr(start, end - start);
}

TokenTree TokenTree::part(size_t first, size_t last) const {
  TokenTree tree;
  tree.append(*this, first, last);
  return tree;
}

std::vector<TokenTree> TokenTree::statements() const {
  std::vector<TokenTree> found;
  for (size_t first = 0, i = 0; i <= size(); ++i) {
    if (i < size() && !(*this)[i].is(";")) continue;
    if (i > first) found.push_back(part(first, i));
    first = i + 1;
  }
  return found;
}

size_t TokenTree::position_at(Place in_sql) const {
  Place place{1, 1};
  size_t i = 0;
  for (size_t passed = 0; i < size(); passed = nodes_[i++].offset) {
    place = place.after(std::string_view(sql_).substr(passed, nodes_[i].offset - passed));
    if (place > in_sql) break;
  }
  return i - 1;
}

void TokenTree::append(const TokenTree& other, size_t first, size_t last, Place otherwise) {
  const std::string_view added = other.text(first, last);
  if (added.empty()) return;
  sql_.resize(empty() ? 0 : nodes_.back().offset + nodes_.back().size);  // A comment may end it.
  if (!empty() && !(*this)[size() - 1].opens() && !other[first].closes() && !other[first].is(","))
    sql_ += ' ';
  const size_t start = sql_.size();
  sql_ += added;
  for (size_t i = first; i < std::min(last, other.size()); ++i) {
    Node node = other.nodes_[i];
    node.offset += start - other.nodes_[first].offset;
    if (node.place.line == 0) node.place = otherwise;
    add(node);
  }
}

TokenTree weave_trees(std::string_view pattern, std::span<const TokenTree> parts) {
  TokenTree tree;
  for (size_t next = 0, hole = 0; (hole = pattern.find('{')) != std::string_view::npos;) {
    tree.append(TokenTree(pattern.substr(0, hole)));
    tree.append(parts[pattern[hole + 1] == '}' ? next++ : pattern[hole + 1] - '0']);
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  tree.append(TokenTree(pattern));
  return tree;
}

TokenTree joined(std::span<const TokenTree> parts, std::string_view separator) {
  const TokenTree between(separator);
  TokenTree tree;
  for (const TokenTree& part : parts) {
    if (&part != parts.data()) tree.append(between);
    tree.append(part);
  }
  return tree;
}

}  // namespace varve::duck
