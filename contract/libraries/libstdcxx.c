/* The parts of libstdc++'s containers that are in the library and not in its headers, as of GCC 12. */
#include "model.h"

#if __SIZEOF_SIZE_T__ == 8
#define MANGLED_SIZE "m"
#else
#define MANGLED_SIZE "j"
#endif

/* std::map and std::set. The tree is never rebalanced, since its shape changes no allocation. The header node
 * is the only red one, and holds the root, the first node and the last. */
struct tree_node {
  enum { red, black } color;
  struct tree_node *parent, *left, *right;
};

static struct tree_node* leftmost(struct tree_node* node) {
  while (node->left) node = node->left;
  return node;
}

static struct tree_node* rightmost(struct tree_node* node) {
  while (node->right) node = node->right;
  return node;
}

struct tree_node* tree_next(struct tree_node* node) __asm__(
    "_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
struct tree_node* tree_next(struct tree_node* node) {
  if (node->right) return leftmost(node->right);
  while (node->parent->color == black && node == node->parent->right) node = node->parent;
  return node->parent;
}

struct tree_node* tree_previous(struct tree_node* node) __asm__(
    "_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
struct tree_node* tree_previous(struct tree_node* node) {
  if (node->color == red) return node->right;
  if (node->left) return rightmost(node->left);
  while (node->parent->color == black && node == node->parent->left) node = node->parent;
  return node->parent;
}

struct tree_node* const_tree_next(struct tree_node* node) __asm__(
    "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
struct tree_node* const_tree_next(struct tree_node* node) {
  return tree_next(node);
}

struct tree_node* const_tree_previous(struct tree_node* node) __asm__(
    "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
struct tree_node* const_tree_previous(struct tree_node* node) {
  return tree_previous(node);
}

static void find_ends(struct tree_node* header) {
  header->left = header->parent ? leftmost(header->parent) : header;
  header->right = header->parent ? rightmost(header->parent) : header;
}

void tree_insert(
    _Bool to_left, struct tree_node* node, struct tree_node* parent,
    struct tree_node* header) __asm__("_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
void tree_insert(_Bool to_left, struct tree_node* node, struct tree_node* parent, struct tree_node* header) {
  node->color = black;
  node->parent = parent;
  node->left = node->right = 0;
  *(parent == header ? &header->parent : to_left ? &parent->left : &parent->right) = node;
  find_ends(header);
}

struct tree_node* tree_erase(struct tree_node* node, struct tree_node* header) __asm__(
    "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");
struct tree_node* tree_erase(struct tree_node* node, struct tree_node* header) {
  struct tree_node* heir = node->right ? node->right : node->left;
  if (node->left && node->right) {
    node->left->parent = leftmost(node->right);
    node->left->parent->left = node->left;
  }
  struct tree_node* parent = node->parent;
  *(parent == header ? &header->parent : parent->left == node ? &parent->left : &parent->right) = heir;
  if (heir) heir->parent = parent;
  find_ends(header);
  return node;
}

/* std::list, a ring through a header node. */
struct list_node {
  struct list_node *next, *previous;
};

static void join(struct list_node* first, struct list_node* second) {
  first->next = second;
  second->previous = first;
}

void list_insert(struct list_node* node,
                 struct list_node* before) __asm__("_ZNSt8__detail15_List_node_base7_M_hookEPS0_");
void list_insert(struct list_node* node, struct list_node* before) {
  join(before->previous, node);
  join(node, before);
}

void list_remove(struct list_node* node) __asm__("_ZNSt8__detail15_List_node_base9_M_unhookEv");
void list_remove(struct list_node* node) {
  join(node->previous, node->next);
}

void list_splice(struct list_node* before, struct list_node* first,
                 struct list_node* end) __asm__("_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_");
void list_splice(struct list_node* before, struct list_node* first, struct list_node* end) {
  if (before == end) return;
  struct list_node* last = end->previous;
  join(first->previous, end);
  join(before->previous, first);
  join(last, before);
}

/* The hash tables. Any prime will do for a count of buckets, where the library knows only some of the larger
 * ones. */
struct rehash_policy {
  float most_load;
  size_t next_resize;
};

/* The default needs no floating point, of which the solver knows nothing. */
static _Bool has_default_load(const struct rehash_policy* policy) {
  return policy->most_load == 1;
}

static size_t items_for(const struct rehash_policy* policy, size_t buckets) {
  return has_default_load(policy) ? buckets : (size_t)((double)buckets * policy->most_load);
}

size_t bucket_count(struct rehash_policy* policy,
                    size_t least) __asm__("_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktE" MANGLED_SIZE);
size_t bucket_count(struct rehash_policy* policy, size_t least) {
  if (least == 0) return 1;
  size_t count = least < 2 ? 2 : least;
  for (size_t divisor = 2; divisor * divisor <= count; divisor++) {
    if (count % divisor != 0) continue;
    count++;
    divisor = 1;
  }
  policy->next_resize = items_for(policy, count);
  return count;
}

struct rehash {
  _Bool is_needed;
  size_t buckets;
};

struct rehash need_rehash(struct rehash_policy* policy, size_t buckets, size_t items, size_t added) __asm__(
    "_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashE" MANGLED_SIZE MANGLED_SIZE MANGLED_SIZE);
struct rehash need_rehash(struct rehash_policy* policy, size_t buckets, size_t items, size_t added) {
  const size_t first_size = 11;
  size_t least = items + added;
  if (least <= policy->next_resize) return (struct rehash){0, 0};
  if (policy->next_resize == 0 && least < first_size) least = first_size;
  if (!has_default_load(policy)) least = (size_t)((double)least / policy->most_load);
  if (least >= buckets)
    return (struct rehash){1, bucket_count(policy, least < 2 * buckets ? 2 * buckets : least + 1)};
  policy->next_resize = items_for(policy, buckets);
  return (struct rehash){0, 0};
}

size_t hash_bytes(const unsigned char* bytes, size_t length,
                  size_t seed) __asm__("_ZSt11_Hash_bytesPKv" MANGLED_SIZE MANGLED_SIZE);
size_t hash_bytes(const unsigned char* bytes, size_t length, size_t seed) {
  return length == 0 ? seed : length + bytes[0];
}

/* A static variable of a function. */
int guard_acquire(const char* guard) __asm__("__cxa_guard_acquire");
int guard_acquire(const char* guard) {
  return !*guard;
}

void guard_release(char* guard) __asm__("__cxa_guard_release");
void guard_release(char* guard) {
  *guard = 1;
}
