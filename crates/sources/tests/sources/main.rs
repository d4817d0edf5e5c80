mod addresses;
mod corpus_files;
mod corpus_index;
mod corpus_search;
mod crawler;
mod folder;
mod server;
mod web;
