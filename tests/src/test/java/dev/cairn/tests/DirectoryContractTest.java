package dev.cairn.tests;

final class DirectoryContractTest extends ObjectStoreContract {
    @Override
    String location(String name) {
        return local.resolve(name).toString();
    }
}
